//! The tools of QuickBooks Online and Salesforce, which `lsc` knows without asking anyone.

use std::sync::{Arc, LazyLock};

use lsc_stdlib::Data;

use super::{System, Tool};

pub(super) fn tools(system: System) -> Arc<[Tool]> {
    static QUICKBOOKS: LazyLock<Arc<[Tool]>> = LazyLock::new(|| quickbooks().into());
    static SALESFORCE: LazyLock<Arc<[Tool]>> = LazyLock::new(|| salesforce().into());
    match system {
        System::QuickBooks => QUICKBOOKS.clone(),
        System::Salesforce => SALESFORCE.clone(),
    }
}

/// A name and a JSON Schema type.
type Argument<'a> = (&'a str, &'a str);

fn read(name: &str, description: &str, required: &[Argument], optional: &[Argument]) -> Tool {
    let properties =
        required.iter().chain(optional).map(|(name, kind)| (*name, Data::record([("type", (*kind).into())])));
    let schema = Data::record([
        ("type", "object".into()),
        ("properties", Data::record(properties)),
        ("required", Data::List(required.iter().map(|(name, _)| (*name).into()).collect())),
    ]);
    Tool { name: name.into(), description: description.into(), read: true, schema: Some(schema) }
}

fn write(name: &str, description: &str, required: &[Argument], optional: &[Argument]) -> Tool {
    Tool { read: false, ..read(name, description, required, optional) }
}

fn quickbooks() -> Vec<Tool> {
    vec![
        read("get_invoice", "One invoice, by its Id.", &[("id", "string")], &[]),
        read("list_customers", "Every active customer.", &[], &[]),
        write("create_invoice", "Creates an invoice from a whole QuickBooks object.", &[("invoice", "object")], &[]),
        write(
            "create_journal_entry",
            "Posts one debit and one credit. Each account is named by its number, its exact name or its Id.",
            &[("debit_account", "string"), ("credit_account", "string"), ("amount", "number")],
            &["date", "memo", "doc_number", "customer_id", "vendor_id"].map(|name| (name, "string")),
        ),
    ]
}

fn salesforce() -> Vec<Tool> {
    let (object, id, record) = (("sobject", "string"), ("id", "string"), ("record", "object"));
    vec![
        read("sf_soql_query", "Runs a SOQL query.", &[("soql", "string")], &[]),
        read("sf_get_record", "One record, by its object and Id.", &[object, id], &[]),
        write("sf_create_record", "Creates a record.", &[object, record], &[]),
        write("sf_update_record", "Changes the given fields of a record.", &[object, id, record], &[]),
    ]
}
