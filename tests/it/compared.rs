//! The library, with each run made twice: verifying after each rewrite must not change a byte.

use gpufix_rewrite::{Builder, Error, Format, Rewriter, Rewritten};
use similar::TextDiff;

pub(crate) struct Compared {
    plain: Rewriter,
    verifying: Rewriter,
}

impl Compared {
    pub(crate) fn build(builder: &Builder) -> Result<Self, Error> {
        Ok(Compared { plain: builder.build()?, verifying: builder.clone().verify_each(true).build()? })
    }

    /// Messages call the module `name`. The result is text.
    #[track_caller]
    pub(crate) fn rewrite(&self, name: &str, module: impl AsRef<[u8]>) -> Result<Rewritten, Error> {
        let plain = self.plain.rewrite(name, module.as_ref(), Format::Text);
        let verified = self.verifying.rewrite(name, module.as_ref(), Format::Text);
        match (&plain, &verified) {
            (Ok(plain), Ok(verified)) => {
                let (without, with) = (text(plain), text(verified));
                let changes = || TextDiff::from_lines(without, with).unified_diff().to_string();
                assert!(without == with, "`--verify-each` changes the output:\n{}", changes());
                assert_eq!(plain.fired(), verified.fired(), "`--verify-each` changes what fires");
            }
            (Ok(_), Err(error)) => panic!("the run fails only with `--verify-each`:\n{error}"),
            (Err(error), Ok(_)) => panic!("the run fails only without `--verify-each`:\n{error}"),
            (Err(_), Err(_)) => {}
        }
        plain
    }
}

pub(crate) fn text(rewritten: &Rewritten) -> &str {
    std::str::from_utf8(rewritten.bytes()).unwrap()
}
