"""Rewrites each module in an action of its own, which Bazel can cache and run on any machine."""

def _gpufix_rewrite(ctx):
    outputs = []
    for module in ctx.files.srcs:
        output = ctx.actions.declare_file("{}/{}.bc".format(ctx.label.name, module.basename.rpartition(".")[0]))
        args = ctx.actions.args()
        args.add_all(ctx.attr.flags)
        args.add_all(ctx.files.patterns, before_each = "--patterns")
        args.add(module)
        args.add("-o", output)
        ctx.actions.run(
            executable = ctx.executable.tool,
            arguments = [args],
            inputs = [module] + ctx.files.patterns + ctx.files.imports,
            outputs = [output],
            mnemonic = "GpufixRewrite",
        )
        outputs.append(output)
    return [DefaultInfo(files = depset(outputs))]

gpufix_rewrite = rule(
    implementation = _gpufix_rewrite,
    attrs = {
        "srcs": attr.label_list(allow_files = [".bc", ".ll"]),
        "patterns": attr.label_list(allow_files = [".pat"]),
        "imports": attr.label_list(allow_files = True, doc = "Files that the patterns import."),
        "flags": attr.string_list(),
        "tool": attr.label(mandatory = True, allow_single_file = True, executable = True, cfg = "exec"),
    },
)
