//! Prints a PDF for `lsc`. It is a program of its own so that `lsc` starts without loading the layout engine.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Prints a PDF for lsc, which starts it. To get a PDF, use `lsc run --out FILE.pdf`.
#[derive(Debug, Parser)]
#[command(name = "lsc-pdf", version, arg_required_else_help = true)]
struct Arguments {
    /// It holds the page, and gets the PDF
    folder: PathBuf,
}

fn main() -> ExitCode {
    let Err(cause) = lsc_report::print_pdf(&Arguments::parse().folder) else { return ExitCode::SUCCESS };
    anstream::eprintln!("error: cannot print the PDF: {cause}");
    ExitCode::FAILURE
}
