//! Compiles `walker.c` against a generated header, and loads it so that it sees the real heap.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_void};
use std::path::Path;
use std::process::Command;
use std::ptr::NonNull;
use std::{env, fs, mem};

use lma_gc::layout::c_header;
use lma_gc::{AnyGc, Managed};
use lma_tests::{Sample, Sampler};

const GRAPHS: usize = 400;

type Table = NonNull<c_void>;
type Edges = Vec<(AnyGc, Option<Table>)>;
type Report = extern "C" fn(&mut Edges, AnyGc, Option<Table>);
type Walk = unsafe extern "C" fn(Table, NonNull<u8>, Report, &mut Edges) -> bool;

extern "C" fn report(edges: &mut Edges, reference: AnyGc, target: Option<Table>) {
    edges.push((reference, target));
}

struct Walker {
    root_table: Table,
    walk: Walk,
}

impl Walker {
    fn build(name: &str, header: &str) -> Self {
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c_tables").join(name);
        let library = directory.join("walker.so");
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("tables.h"), header).unwrap();
        // With `lma_gc.h` in reach, the accessors must compile too.
        let includes = [directory.clone(), package.join("c"), package.join("../lma-gc/include")];
        let output = Command::new(env::var_os("CC").unwrap_or("cc".into()))
            .args(["-std=c11", "-Wall", "-Wextra", "-Werror", "-pedantic", "-shared", "-fPIC"])
            .args(includes.map(|path| format!("-I{}", path.display())))
            .arg(package.join("tests/c_tables/walker.c"))
            .arg("-o")
            .arg(&library)
            .output()
            .expect("a C compiler");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

        let path = CString::new(library.into_os_string().into_encoded_bytes()).unwrap();
        // SAFETY: the library is `walker.c`, which defines these functions with these signatures.
        // It runs nothing as it loads, and is never unloaded.
        unsafe {
            let library = NonNull::new(libc::dlopen(path.as_ptr(), libc::RTLD_NOW)).unwrap();
            let find = |name: &CStr| NonNull::new(libc::dlsym(library.as_ptr(), name.as_ptr()));
            let root_table: extern "C" fn() -> Table = mem::transmute(find(c"root_table").unwrap());
            let walk: Walk = mem::transmute(find(c"walk").unwrap());
            Self { root_table: root_table(), walk }
        }
    }

    /// Follows the tables from `root`, checks the edges of each object, and counts those.
    fn follow(&self, sampler: &Sampler, root: AnyGc) -> usize {
        let (mut pending, mut reached) = (vec![(root, Some(self.root_table))], BTreeSet::new());
        while let Some((object, table)) = pending.pop() {
            reached.insert(object);
            // The sampler gives an `AnyGc` a target without edges.
            let Some(table) = table else { continue };
            let (loan, mut edges) = (sampler.heap.loan(object), Edges::new());
            // SAFETY: the holder's slot names the table of the object, which nobody is writing to.
            assert!(unsafe { (self.walk)(table, loan.topology_ptr(), report, &mut edges) });
            assert_eq!(Vec::from_iter(edges.iter().map(|edge| edge.0)), sampler.edges(object));
            pending.extend(edges);
        }
        assert_eq!(reached, sampler.reachable(&[root]));
        reached.len()
    }
}

/// Checks that in random graphs from a type named `Root`, C finds the edges that the Rust scanners
/// do.
pub fn check_walks<Root: Sample + Managed>(name: &str) {
    let walker = Walker::build(name, &c_header("demo", &[Root::DESCRIPTOR]).unwrap());
    let mut sampler = Sampler::default();
    let walk = |_| {
        let root = sampler.object::<Root>().erase();
        sampler.collect(&[root]);
        walker.follow(&sampler, root)
    };
    assert!((0..GRAPHS).map(walk).sum::<usize>() > 3 * GRAPHS, "the graphs are trivial");
}
