//! A folder of files: tables, bank statements and documents to read, and new files to save.

mod catalog;
#[cfg(feature = "live")]
mod live;

use std::sync::LazyLock;

use crate::connector_type::{BuiltIn, ConnectorType};
use crate::settings::Access;

pub(crate) static TYPE: ConnectorType = ConnectorType {
    description: "a folder of files",
    keys: &["folder"],
    default_access: Access::ReadWrite,
    built_in: Some(BuiltIn {
        name: "Files",
        alias: None,
        tools: LazyLock::new(catalog::tools),
        configured_tools: None,
        #[cfg(feature = "live")]
        check_write: |write, _| live::check_save(write),
        #[cfg(not(feature = "live"))]
        check_write: |_, _| Ok(()),
        query: None,
    }),
    #[cfg(feature = "live")]
    open: |setup| Ok(Box::new(live::Files::open(setup)?)),
    #[cfg(feature = "live")]
    login: None,
};
