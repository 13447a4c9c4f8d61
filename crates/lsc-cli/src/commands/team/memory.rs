//! Fits the allocator, whose defaults suit one short run, to a server with many threads and a long life.

use std::time::Duration;

const BETWEEN_COLLECTIONS: Duration = Duration::from_secs(5);

/// The server works without either step, so a failure is ignored.
pub(super) fn keep_small() {
    // Each thread touches a little of many pages. With pages of 2 MB, that triples the server's memory.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_thp_disable(true);
    // The allocator gives memory back only in the course of later work, which an idle server does not have.
    _ = std::thread::Builder::new().name("memory".into()).spawn(|| {
        loop {
            std::thread::sleep(BETWEEN_COLLECTIONS);
            mimalloc::collect(true);
        }
    });
}
