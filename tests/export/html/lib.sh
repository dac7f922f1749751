# shellcheck shell=bash
# What the tests of the report's page share.

# visit ARGUMENT... <SCRIPT: writes the report, and runs the script on it. See browser.js.
visit() {
    need chromium-headless-shell node
    llmtop report "$@" -o page.html </dev/null
    node "$SOURCE_DIR/tests/export/html/browser.js" page.html
}
