//! The variables of a module, the code that uses them, and the lists that name symbols.

use std::fmt;

use super::super::choices::Choices;
use super::function::COMDAT;

/// Each computes `i32 %X.n`, and may use `i32 HASH` and `ptr %cell`. It starts in the block `%BLOCK`.
pub(super) const USES: &[&str] = &[
    "%X.n = load i32, ptr @counter$, align 4\nstore i32 HASH, ptr @counter$, align 4",
    "%X.n = load i32, ptr getelementptr (<?i8, ptr @table$, i64 8|[4 x i32], ptr @table$, i64 0, i64 3?>), align 4",
    "%X.i = and i32 HASH, 3
     %X.p = getelementptr <?inbounds ?>[4 x i32], ptr @zeros$, i32 0, i32 %X.i
     %X.n = atomicrmw add ptr %X.p, i32 HASH monotonic, align 4",
    "%X.p = load ptr, ptr @holder$, align 8\n%X.n = load i32, ptr %X.p, align 4",
    "%X.n = load i32, ptr @second.name$, align 4",
    "call void @llvm.memcpy.p0.p0.i64(ptr align 4 %cell, ptr align 4 @table$, i64 12, i1 false)
     %X.n = load i32, ptr %cell, align 4",
    "%X.c = icmp slt i32 HASH, 0
     br i1 %X.c, label %X.arm, label %X.end
     X.arm:
     br label %X.end
     X.end:
     %X.p = phi ptr [ getelementptr (i8, ptr @table$, i64 4), %BLOCK ], [ @counter$, %X.arm ]
     %X.n = load i32, ptr %X.p, align 4",
    "%X.p = <?tail ?>call ptr @base$()\n%X.n = load i32, ptr %X.p, align 4\nstore i32 HASH, ptr %X.p, align 4",
    "call void @tally(i32 HASH)\n%X.n = xor i32 HASH, 1",
];

/// The addresses of symbols.
#[derive(Default)]
pub(super) struct Lists {
    pub(super) used: Vec<String>,
    pub(super) mentioned: Vec<String>,
    pub(super) kernels: Vec<String>,
}

pub(super) fn define(choices: &mut Choices<'_>) -> (String, Lists) {
    let mut text = choices.fill(
        "@counter$ = <?internal |private |?>global i32 7<?, align 8?>
         @zeros$ = <?internal |hidden |?>global [4 x i32] zeroinitializer, align 4
         @spare$ = <?internal ?>constant [2 x i32] [i32 21, i32 22], align 4
         @holder$ = <?internal ?>constant ptr <?@spare$|getelementptr (i8, ptr @table$, i64 12)|@counter$?>
         @second.name$ = <?internal ?>alias i32, ptr <?@spare$|@counter$|@table$?>\n",
    );
    let contents = "constant [4 x i32] [i32 1, i32 -2, i32 3, i32 -4]";
    text += &match choices.one_in(3) {
        true => format!("{COMDAT}table$ = comdat any\n@table$ = linkonce_odr {contents}, comdat, align 4\n"),
        false => {
            choices.fill(&format!("@table$ = <?private unnamed_addr |internal |?>{contents}, align 4\n"))
        }
    };
    let mut some = || {
        let names = ["ptr @table$", "ptr @counter$", "ptr @second.name$"];
        names.into_iter().filter(|_| choices.one_in(6)).map(String::from).collect()
    };
    (text, Lists { used: some(), mentioned: some(), kernels: Vec::new() })
}

impl fmt::Display for Lists {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.used.is_empty() {
            let (count, used) = (self.used.len(), self.used.join(", "));
            writeln!(f, "@llvm.used = appending global [{count} x ptr] [{used}], section \"llvm.metadata\"")?;
        }
        for (name, node, list) in [("mentioned", 5, &self.mentioned), ("julia.kernel", 6, &self.kernels)] {
            if !list.is_empty() {
                writeln!(f, "!{name} = !{{!{node}}}\n!{node} = !{{{}}}", list.join(", "))?;
            }
        }
        Ok(())
    }
}
