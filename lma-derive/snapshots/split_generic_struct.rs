#[derive(Managed)]
#[managed(split, crate = runtime::gc)]
struct Task<T, R>(Vec<T>, #[managed(trace)] Box<dyn Callable<R>>, #[managed(skip)] Waker);
