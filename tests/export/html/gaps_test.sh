#!/bin/bash
# What the report shows of values that may be too low, in Chromium.

# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
# shellcheck source=tests/export/html/lib.sh
source "$SOURCE_DIR/tests/export/html/lib.sh"

test_a_row_in_doubt_is_marked_and_its_budget_is_not_judged() {
    visit "$SOURCE_DIR/tests/budget/own-malloc-v1.llm" --budget Heap=10M <<'END'
assert.equal(await page.text('.budget-result'), '1 not judged');
assert.match(await page.text('.card:has(.budget-result) tbody tr'), /^Heap 0.00 MiB 10.00 MiB May have gone over/);
assert.match(await page.text('.card:has(.budget-result) .note'), /^Not judged, because another malloc/);
assert.match(await page.text('.headline'), /Heap's peak 0.00 MiB \? may be too low/);
assert.ok((await page.texts('[data-card=Peaks] td.name')).includes('Untagged ?'));
assert.ok((await page.texts('[data-card=Peaks] .note')).some(text => text.startsWith('? may be too low: another malloc')));
END
}

run_tests
