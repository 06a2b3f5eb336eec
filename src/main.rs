fn main() -> std::process::ExitCode {
    gpufix_rewrite::cli::main()
}
