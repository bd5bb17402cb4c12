//! What a worker measures, and the line in which it tells the driver.

use std::str::FromStr;
use std::time::Instant;
use std::{fmt, fs};

use anyhow::bail;
use cpu_time::ProcessTime;

/// One run of a workload.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// How long the timed part took.
    pub seconds: f64,
    /// The same in processor time, which leaves out what other programs take.
    pub processor_seconds: f64,
    /// Peak resident memory of the whole process, set-up included.
    pub peak_kib: u64,
    /// The workload's answer, on which all collectors must agree.
    pub checksum: u64,
    /// For the pauses workload, the processor seconds of each batch.
    pub batches: Vec<f64>,
}

impl Run {
    /// Times `work`, which gives the checksum.
    pub fn time(work: impl FnOnce() -> u64) -> Self {
        let (start, processor_start) = (Instant::now(), processor_seconds());
        let checksum = work();
        Self {
            seconds: start.elapsed().as_secs_f64(),
            processor_seconds: processor_seconds() - processor_start,
            peak_kib: peak_kib().expect("Linux tells the peak memory"),
            checksum,
            batches: Vec::new(),
        }
    }
}

pub(crate) fn processor_seconds() -> f64 {
    ProcessTime::now().as_duration().as_secs_f64()
}

/// `getrusage` would not do: its peak starts from that of the parent process.
fn peak_kib() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seconds, processor_seconds, peak_kib, checksum, batches } = self;
        write!(f, "{seconds:.9} {processor_seconds:.9} {peak_kib} {checksum}")?;
        batches.iter().try_for_each(|batch| write!(f, " {batch:.9}"))
    }
}

impl FromStr for Run {
    type Err = anyhow::Error;

    fn from_str(line: &str) -> anyhow::Result<Self> {
        let words: Vec<_> = line.split_whitespace().collect();
        let [seconds, processor_seconds, peak_kib, checksum, batches @ ..] = &words[..] else {
            bail!("expected two times, a size and a checksum in {line:?}")
        };
        Ok(Self {
            seconds: seconds.parse()?,
            processor_seconds: processor_seconds.parse()?,
            peak_kib: peak_kib.parse()?,
            checksum: checksum.parse()?,
            batches: batches.iter().map(|batch| batch.parse()).collect::<Result<_, _>>()?,
        })
    }
}
