//! Salesforce.

mod catalog;
#[cfg(feature = "live")]
mod live;
#[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only a real connector sends what was parsed"))]
mod write;

use std::sync::LazyLock;

use crate::connector_type::{BuiltIn, ConnectorType, QueryRules};
use crate::rows::Missing;
use crate::settings::Access;

const QUERY_DESCRIPTION: &str = "\
    Every matching record of a Salesforce object, such as Account, Contact, Lead, Opportunity, Case or a custom one. \
    Fields have their API names, and select may follow a relation, as in Owner.Name.";

pub(crate) static TYPE: ConnectorType = ConnectorType {
    description: "a Salesforce connector",
    keys: &["url", "token", "client_id", "client_secret", "refresh_token", "token_url", "api_version"],
    default_access: Access::ReadOnly,
    built_in: Some(BuiltIn {
        name: "Salesforce",
        alias: None,
        tools: LazyLock::new(catalog::tools),
        configured_tools: None,
        check_write: |call, _| write::check(call),
        query: Some(QueryRules {
            description: QUERY_DESCRIPTION,
            page_size: 2_000,
            supports_not_equal: true,
            marks_last_page: true,
            default_fields: &["Id"],
            general_reads: &["sf_soql_query", "sf_get_record"],
            missing: Missing::Null,
            schema: |_| None,
        }),
    }),
    #[cfg(feature = "live")]
    open: live::open,
    #[cfg(feature = "live")]
    login: None,
};
