//! QuickBooks Online.

#[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only a real connector sends what was parsed"))]
mod attachment;
mod catalog;
#[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only a real connector sends what was parsed"))]
mod journal_entry;
#[cfg(feature = "live")]
mod live;
mod schema;
#[cfg_attr(not(feature = "live"), expect(dead_code, reason = "only a real connector sends what was parsed"))]
mod write;

use std::sync::LazyLock;

pub use self::catalog::{ENTITIES, Entity, Update};
use crate::connector_type::{BuiltIn, ConnectorType, QueryRules};
use crate::rows::Missing;
use crate::settings::Access;

const QUERY_DESCRIPTION: &str = "\
    Every matching row of a QuickBooks entity, such as Invoice, Bill, Payment, BillPayment, CreditMemo, Purchase, \
    Deposit, JournalEntry, Customer, Vendor, Account or Item. Fields have QuickBooks' names, such as TxnDate, \
    DueDate, TotalAmt and Balance. A reference such as CustomerRef holds a value and a name.";

pub(crate) static TYPE: ConnectorType = ConnectorType {
    description: "a QuickBooks connector",
    keys: &["url", "company", "token", "client_id", "client_secret", "refresh_token", "token_url", "api_version"],
    default_access: Access::ReadOnly,
    built_in: Some(BuiltIn {
        name: "QuickBooks",
        alias: Some("QBO"),
        tools: LazyLock::new(catalog::tools),
        configured_tools: None,
        check_write: |call, _| write::check(call),
        query: Some(QueryRules {
            description: QUERY_DESCRIPTION,
            page_size: 1_000,
            supports_not_equal: false,
            marks_last_page: false,
            default_fields: &[],
            general_reads: &["qbo_query", "get_report"],
            missing: Missing::LeftOut,
            schema: schema::fields,
        }),
    }),
    #[cfg(feature = "live")]
    open: live::open,
    #[cfg(feature = "live")]
    login: Some(live::login),
};
