//! `fmt`, as a command. What it does to a text is tested with the language.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const UNTIDY: &str = "rule  thaw :freeze( %x )=>%x\n";
const TIDY: &str = "rule thaw: freeze(%x) => %x\n";

#[test]
fn check_shows_the_difference_and_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pat", UNTIDY).write("b.pat", TIDY);
    assert_snapshot!(sandbox.shell("gpufix-rewrite fmt --check a.pat b.pat"), @r"
    --- a.pat
    +++ a.pat
    @@ -1 +1 @@
    -rule  thaw :freeze( %x )=>%x
    +rule thaw: freeze(%x) => %x
    [exit 1]
    ");
    assert_eq!(sandbox.read("a.pat"), UNTIDY);
    assert_eq!(sandbox.succeed("gpufix-rewrite fmt a.pat; gpufix-rewrite fmt --check a.pat b.pat"), "");
}

#[test]
fn a_bad_file_is_left_alone_and_the_others_are_done() {
    let sandbox = Sandbox::new();
    let broken = "stage  a\nfreeze(%x => %x\n";
    sandbox
        .write("broken.pat", broken)
        .write("latin.pat", b"# \xe9\n")
        .write("locked.pat", UNTIDY)
        .write("z.pat", UNTIDY);
    assert_snapshot!(sandbox.shell("chmod a-w locked.pat; gpufix-rewrite fmt missing.pat *.pat"), @r"
    error: cannot read `missing.pat`: No such file or directory (os error 2)
    error: expected `,` or `)`, found `=>`
     --> broken.pat:2:11
      |
    2 | freeze(%x => %x
      |           ^^
    error: cannot read `latin.pat`: stream did not contain valid UTF-8
    error: cannot format `locked.pat`: it is read-only
    [exit 1]
    ");
    assert_eq!(["broken.pat", "locked.pat", "z.pat"].map(|name| sandbox.read(name)), [broken, UNTIDY, TIDY]);
}

#[test]
fn a_folder_gives_its_visible_pattern_files() {
    let sandbox = Sandbox::new();
    let names = ["a b.pat", "deep/é.pat", "deep/notes.txt", ".hidden/c.pat"];
    names.iter().for_each(|name| _ = sandbox.write(name, UNTIDY));
    sandbox.succeed("ln -s .. deep/up; gpufix-rewrite fmt .");
    assert_eq!(names.map(|name| sandbox.read(name)), [TIDY, TIDY, UNTIDY, UNTIDY]);
}

#[test]
fn links_and_permissions_stay_and_a_tidy_file_is_not_written() {
    let sandbox = Sandbox::new();
    sandbox.write("real.pat", UNTIDY).write("tidy.pat", TIDY);
    sandbox.succeed("chmod 640 real.pat; ln -s real.pat link.pat; touch -t 200001010000 tidy.pat");
    sandbox.succeed("gpufix-rewrite fmt link.pat tidy.pat; test -L link.pat");
    assert_eq!(sandbox.succeed("find real.pat -perm 640; find tidy.pat -mtime +1"), "real.pat\ntidy.pat\n");
    assert_eq!(sandbox.read("real.pat"), TIDY);
}

#[test]
fn standard_input_goes_to_standard_output() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pat", UNTIDY);
    assert_eq!(sandbox.succeed("gpufix-rewrite fmt - <a.pat | gpufix-rewrite fmt -"), TIDY);
    let broken = sandbox.shell("echo 'f(' | gpufix-rewrite fmt -");
    assert_eq!((broken.status, &*broken.stdout), (Some(1), ""));
    assert!(broken.stderr.contains("<stdin>:1:3"), "{broken}");
}

#[test]
fn an_input_can_have_the_name_of_a_newer_command() {
    let sandbox = Sandbox::new();
    let module = "define i8 @f(i8 %x) {\n  %y = freeze i8 %x\n  ret i8 %y\n}\n";
    sandbox.write("a.pat", TIDY).write("fmt", module).write("lsp", module);
    for arguments in ["fmt --patterns a.pat -S", "lsp -I . --patterns a.pat -S", "-S --patterns a.pat fmt"] {
        assert!(sandbox.succeed(&format!("gpufix-rewrite {arguments}")).contains("ret i8 %x"), "{arguments}");
    }
    sandbox.succeed("gpufix-rewrite fmt lsp --patterns a.pat --out-dir out; test $(ls out | wc -l) = 2");
    assert_eq!(sandbox.shell("gpufix-rewrite fmt").status, Some(2));
}
