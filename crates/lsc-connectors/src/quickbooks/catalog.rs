//! The tools of QuickBooks Online.

use std::sync::Arc;

use lsc_vm::Data;
use lsc_vm::catalog::Tool;

use super::attachment::Attachment;
use crate::tools::{extension, number, object, read, record, text, write};

/// A kind of QuickBooks record that has tools of its own.
#[derive(Clone, Copy, Debug)]
pub struct Entity {
    /// As QuickBooks spells it.
    pub name: &'static str,
    /// In the names of its tools, and the argument that holds a record.
    pub singular: &'static str,
    pub plural: &'static str,
    /// The fields that a new record needs. `None` if it cannot be created from a whole object.
    needs: Option<&'static str>,
    /// `None` if no tool changes it.
    pub update: Option<Update>,
    /// Whether it is an entry in a list, which can be made inactive, and not a transaction.
    pub is_listed: bool,
}

/// How QuickBooks takes a change to a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// It keeps the fields that are not sent.
    Sparse,
    /// QuickBooks may clear the fields that are left out, or refuse the update.
    Whole,
}

pub const ENTITIES: [Entity; 21] = {
    use Update::{Sparse, Whole};
    [
        entity("Account", "account", "accounts").listed().created("Name and AccountType").updated(Whole),
        entity("Bill", "bill", "bills").created("VendorRef and Line").updated(Whole),
        entity("BillPayment", "bill_payment", "bill_payments")
            .created("VendorRef, TotalAmt, Line and PayType, with CheckPayment or CreditCardPayment")
            .updated(Whole),
        entity("Class", "class", "classes").listed(),
        entity("CreditMemo", "credit_memo", "credit_memos").created("CustomerRef and Line").updated(Whole),
        entity("Customer", "customer", "customers").listed().created("DisplayName").updated(Sparse),
        entity("Department", "department", "departments").listed(),
        entity("Deposit", "deposit", "deposits").created("DepositToAccountRef and Line").updated(Whole),
        entity("Employee", "employee", "employees").listed(),
        entity("Estimate", "estimate", "estimates").created("CustomerRef and Line").updated(Sparse),
        entity("Invoice", "invoice", "invoices").created("CustomerRef and Line").updated(Sparse),
        entity("Item", "item", "items").listed().created("Name, Type and IncomeAccountRef").updated(Whole),
        entity("JournalEntry", "journal_entry", "journal_entries").updated(Sparse),
        entity("Payment", "payment", "payments").created("CustomerRef and TotalAmt").updated(Whole),
        entity("Purchase", "purchase", "purchases").created("PaymentType, AccountRef and Line").updated(Whole),
        entity("PurchaseOrder", "purchase_order", "purchase_orders")
            .created("VendorRef, APAccountRef and Line")
            .updated(Whole),
        entity("RefundReceipt", "refund_receipt", "refund_receipts")
            .created("DepositToAccountRef and Line")
            .updated(Sparse),
        entity("SalesReceipt", "sales_receipt", "sales_receipts").created("Line").updated(Sparse),
        entity("Transfer", "transfer", "transfers").created("FromAccountRef, ToAccountRef and Amount").updated(Whole),
        entity("Vendor", "vendor", "vendors").listed().created("DisplayName").updated(Whole),
        entity("VendorCredit", "vendor_credit", "vendor_credits").created("VendorRef and Line").updated(Whole),
    ]
};

const fn entity(name: &'static str, singular: &'static str, plural: &'static str) -> Entity {
    Entity { name, singular, plural, needs: None, update: None, is_listed: false }
}

impl Entity {
    const fn listed(self) -> Self {
        Self { is_listed: true, ..self }
    }

    const fn created(self, needs: &'static str) -> Self {
        Self { needs: Some(needs), ..self }
    }

    const fn updated(self, update: Update) -> Self {
        Self { update: Some(update), ..self }
    }

    fn tools(&self) -> impl Iterator<Item = Tool> {
        let Self { name, singular, plural, .. } = *self;
        let active = if self.is_listed { "active " } else { "" };
        let get = format!("One {name}, by its Id. The record is under {name} in the reply.");
        let list = format!("A list of every {active}{name}.");
        let create = self.needs.map(|needs| {
            let description = format!("Creates one {name} from a whole QuickBooks object, which needs {needs}.");
            write(&format!("create_{singular}"), &description, [object(singular)], [])
        });
        let update = self.update.map(|_| {
            let description = format!("Changes the given fields of one {name}. A list in them replaces the old list.");
            write(&format!("update_{singular}"), &description, [text("id"), object(singular)], [])
        });
        let reads =
            [read(&format!("get_{singular}"), &get, [text("id")], []), read(&format!("list_{plural}"), &list, [], [])];
        reads.into_iter().chain(create).chain(update)
    }
}

pub(super) fn tools() -> Arc<[Tool]> {
    let line = record(
        [text("account")],
        [
            number("debit"),
            number("credit"),
            text("description"),
            text("customer_id"),
            text("vendor_id"),
            text("class_name"),
            text("location"),
            text("tax_code"),
            number("tax_amount"),
            ("tax_on", Data::record([("enum", Data::texts(["Sales", "Purchase"]))])),
        ],
    );
    let line = line.with("additionalProperties", Data::Bool(false));
    let general = [
        read(
            "qbo_query",
            "Runs a statement such as SELECT * FROM Bill WHERE Balance > '0'. It gives every row, under \
             QueryResponse, unless the statement has MAXRESULTS. QuickBooks has no !=, OR or JOIN.",
            [text("query")],
            [],
        ),
        read(
            "get_report",
            "A report, such as ProfitAndLoss, BalanceSheet, TrialBalance, GeneralLedger or AgedReceivables, as flat \
             rows and totals. Give start_date with end_date, or report_date for an aging, as YYYY-MM-DD. options \
             holds its other parameters, such as accounting_method.",
            [text("report")],
            [text("start_date"), text("end_date"), text("report_date"), object("options")],
        ),
        read("get_company_info", "The company's name, address and fiscal year, under CompanyInfo.", [], []),
        write(
            "create_journal_entry",
            "Posts one debit and one credit. Each account is named by its number, its exact name or its Id. \
             Accounts Receivable needs customer_id, and Accounts Payable vendor_id. Round the amount first. \
             A foreign currency needs exchange_rate.",
            [text("debit_account"), text("credit_account"), number("amount")],
            [
                text("date"),
                text("memo"),
                text("doc_number"),
                text("customer_id"),
                text("vendor_id"),
                extension(text("class_name")),
                extension(text("location")),
                extension(text("currency")),
                extension(number("exchange_rate")),
            ],
        ),
        write(
            "create_compound_journal_entry",
            "Posts lines that balance. Each has an account, and a debit or a credit, rounded. A line with a \
             tax_code has its tax_amount on top, which counts in the balance. A foreign currency needs exchange_rate.",
            [("lines", Data::record([("type", "array".into()), ("items", line)]))],
            [
                text("date"),
                text("memo"),
                text("doc_number"),
                text("class_name"),
                text("location"),
                text("currency"),
                number("exchange_rate"),
            ],
        ),
        write(
            Attachment::TOOL,
            "Attaches a document from read_document to a record. entity is its kind, such as Bill.",
            [text("entity"), text("id"), object("document")],
            [text("note")],
        ),
    ];
    general.into_iter().chain(ENTITIES.iter().flat_map(Entity::tools)).collect()
}
