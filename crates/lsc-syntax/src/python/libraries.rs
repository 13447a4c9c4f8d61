//! What a script writes in the place of each of Python's libraries.

/// The end of a sentence of help, which starts with a verb.
pub fn instead_of_library(module: &str) -> &'static str {
    match module.trim_start_matches('_') {
        "math" | "cmath" | "statistics" | "numpy" => {
            "use the built-in functions, such as `floor`, `ceil`, `round`, `sum` and `x ** 0.5`"
        }
        "decimal" | "fractions" | "numbers" => {
            "use plain numbers with the built-in functions: each is an exact decimal"
        }
        "datetime" | "time" | "calendar" | "dateutil" | "zoneinfo" | "pytz" => {
            "use the built-in functions, such as `today()`, `date_add` and `days_between`"
        }
        "re" | "fnmatch" => "use the built-in functions `re_search` and `re_sub`",
        "collections" | "itertools" | "pandas" => {
            "use the built-in functions, such as `group_by`, `count_by`, `index_by` and `unique`"
        }
        "heapq" | "bisect" | "queue" | "array" => "use a list with the built-in functions `sorted`, `min` and `max`",
        "functools" | "operator" => "write a `for`, or give the built-in functions a `key=lambda item: …`",
        "copy" => "copy with the built-in functions: `list(xs)` and `merge(d, {})`",
        "difflib" => "use the built-in function `similarity`",
        "html" | "xml" | "jinja2" => "build the text with f-strings and the built-in function `html_escape`",
        "string" | "textwrap" | "locale" => {
            "use f-strings, the methods of text and the built-in function `format_money`"
        }
        "csv" | "openpyxl" | "json" => {
            "return records or the built-in `workbook` to get a file. A connector's JSON arrives as lists and dicts"
        }
        "requests" | "urllib" | "http" | "socket" | "ssl" | "smtplib" | "email" | "sqlite3" | "subprocess" => {
            "reach the other system with a connector's tool: `rows = Connector.tool(…)`"
        }
        "os" | "sys" | "io" | "pathlib" | "shutil" | "tempfile" | "glob" | "argparse" | "getopt" | "optparse" => {
            "take data as parameters of `run` or from a connector, and `return` the result"
        }
        "logging" | "warnings" | "pprint" | "traceback" => "write `log(\"…\", name=value)`",
        "typing" | "dataclasses" | "enum" | "abc" | "types" | "pydantic" => {
            "describe a record with `class Name(Shape):`, and a choice with `Enum[\"a\", \"b\"]`"
        }
        "threading" | "thread" | "asyncio" | "concurrent" | "multiprocessing" => "do the work in turn, in a `for`",
        "random" | "uuid" | "secrets" => "take the value as a parameter of `run`, or build it from `run_started_at()`",
        "unittest" | "pytest" | "doctest" => "state what must hold with `assert condition, \"message\"`",
        "codecs" | "encodings" | "unicodedata" => "use the text as it is, or change it with `text.replace(old, new)`",
        "future__" => "write nothing in its place",
        _ => {
            "write what you need from it in this script, as a helper with `def`. The built-in functions need no import"
        }
    }
}
