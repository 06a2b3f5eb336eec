//! `lsp`, as an editor sees it.

mod completion;
mod diagnostics;
mod editor;
mod names;
mod protocol;

const SHARED: (&str, &str) = (
    "shared.pat",
    "# The driver's version.\nfact driver = 535\n\n# Whether it is not a number.\ndef is_nan(%x) = fcmp[uno](%x, %x)\n",
);
