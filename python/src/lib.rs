//! `logicscript._native`: the crate `logicscript`, for Python.
//!
//! It carries values and calls across, and holds no rule of the language. The Python files beside it read signatures
//! and run coroutines.

mod decode;
mod encode;
mod host;
mod interrupt;
mod records;
mod script;
mod wording;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::encode::to_json;
    #[pymodule_export]
    use crate::interrupt::Canceller;
    #[pymodule_export]
    use crate::script::{Run, Script, Tool};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// A class or a function of the package's Python files, imported once.
macro_rules! imported {
    ($py:expr, $module:literal, $name:literal) => {{
        static OBJECT: pyo3::sync::PyOnceLock<pyo3::Py<pyo3::PyAny>> = pyo3::sync::PyOnceLock::new();
        OBJECT.import($py, $module, $name)?
    }};
}
use imported;
