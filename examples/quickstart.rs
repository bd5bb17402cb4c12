//! A tour: derive, list layouts, collect a cycle, write a C header, and time the split layout.
//!
//! ```text
//! cargo run --release --example quickstart
//! ```

#![forbid(unsafe_code)]

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use lma_gc::{Gc, Heap, Managed, layout};

#[derive(Managed)]
struct Person {
    name: String,
    friend: Option<Gc<Person>>,
}

#[derive(Managed)]
struct Body {
    next: Option<Gc<Body>>,
    samples: [f32; 62],
}

/// The same fields, with the references in one column and the rest in another.
#[derive(Managed)]
#[managed(split)]
struct SplitBody {
    next: Option<Gc<SplitBody>>,
    samples: [f32; 62],
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("== Layouts\n");
    for descriptor in [Person::DESCRIPTOR, Body::DESCRIPTOR, SplitBody::DESCRIPTOR] {
        println!("{}", descriptor.listing());
    }

    println!("== Collecting a cycle\n");
    collect_a_cycle();

    println!("\n== A C header\n");
    let header = layout::c_header("quickstart", &[Body::DESCRIPTOR, SplitBody::DESCRIPTOR])?;
    // Beside the program, which is in cargo's target directory.
    let path = env::current_exe()?.with_file_name("quickstart.h");
    fs::write(&path, header)?;
    println!("Wrote {}", path.display());

    println!("\n== Unsplit and split\n");
    compare_layouts();
    Ok(())
}

fn collect_a_cycle() {
    let mut heap = Heap::new();
    let ada = heap.alloc(Person { name: "Ada".into(), friend: None });
    let bo = heap.alloc(Person { name: "Bo".into(), friend: Some(ada) });
    let cy = heap.alloc(Person { name: "Cy".into(), friend: Some(ada) });
    heap[ada].friend = Some(bo);
    println!("Ada and Bo point to each other, and Cy points to Ada.");

    let people = [ada, bo, cy].map(|person| (person, heap[person].name.clone()));
    let freed = |heap: &Heap| -> Vec<_> {
        people.iter().filter(|(person, _)| !heap.contains(person)).map(|(_, name)| name).collect()
    };

    let root = heap.root(ada);
    heap.collect();
    println!("Freed with a root on Ada: {:?}", freed(&heap));

    drop(root);
    heap.collect();
    println!("Freed with no root:       {:?}", freed(&heap));

    if let Err(error) = heap.get(ada) {
        println!("Using Ada now is an error, never another object:\n  {error}");
    }
}

const BODIES: usize = 200_000;
const RUNS: usize = 7;

/// Times a list of `$body`. It is a macro so that both layouts run the very same source.
macro_rules! time_list {
    ($body:ident) => {{
        let mut heap = Heap::new();
        let mut first = None;
        for _ in 0..BODIES {
            first = Some(heap.alloc($body { next: first, samples: [1.0; 62] }));
        }
        let collect = median_time(|| heap.collect_with(&first));
        let list = || std::iter::successors(first, |&body| *heap.view(body).next());
        let follow = median_time(|| list().count());
        let sum = |body: Gc<$body>| heap.view(body).samples().iter().sum::<f32>();
        [collect, follow, median_time(|| list().map(sum).sum::<f32>())]
    }};
}

fn compare_layouts() {
    println!("A list of {BODIES} live bodies in allocation order; medians of {RUNS} runs.");
    if cfg!(debug_assertions) {
        println!("This build is not optimised, so the times mean little: use --release.");
    }
    let (unsplit, split) = (time_list!(Body), time_list!(SplitBody));
    println!("{:<18}{:>10}{:>10}{:>10}", "", "unsplit", "split", "speed-up");
    let tasks = ["collect", "follow the links", "read every field"];
    for ((task, unsplit), split) in tasks.into_iter().zip(unsplit).zip(split) {
        let ratio = unsplit.div_duration_f64(split);
        println!("{task:<18}{unsplit:>10.2?}{split:>10.2?}{ratio:>9.1}x");
    }
    println!("Splitting spares only the work that skips a large payload. Measure your own types.");
}

fn median_time<T>(mut task: impl FnMut() -> T) -> Duration {
    let mut times = [(); RUNS].map(|()| {
        let start = Instant::now();
        black_box(task());
        start.elapsed()
    });
    times.sort();
    times[RUNS / 2]
}
