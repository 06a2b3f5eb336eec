# This build has no buffer to report into.
rule quiet: @report_exception() => erase
