#!/bin/bash
# The report's first screen, in Chromium: its verdict, and the largest owners at the moment that it opens on.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=tests/export/html/lib.sh
source "$SOURCE_DIR/tests/export/html/lib.sh"

JOB=$BUILD_DIR/tests/export/html/job

# Nothing watches until the peak is over, so no block is measured while it is being filled.
record_spike() {
    start_probe env LLM_OPTIONS=-LLM "$JOB" spike
    start_job llmtop record "$probe" -o job.llm
    wait_until holds job.llm true
    stop_probe
    finish_job 0
}

test_an_ended_program_opens_on_its_peak_on_a_laptop_and_a_phone() {
    record_spike
    visit job.llm --budget Heap=25M <<'END'
const [budget, peak] = await page.texts('.verdict p');
assert.match(budget, /^Over budget: Heap, over by 3\.0\d MiB\.$/);
assert.match(peak, /^The heap peaked at 28\.0\d MiB.*, at 0:\S+ The largest (known )?owner is make_spike, with ~?20\.00 MiB/);
assert.match(await page.text('[data-card="Largest owners"] h2'), /at its peak/);
const owners = () => page.texts('[data-card="Largest owners"] tbody tr');
assert.match((await owners())[0], /^make_spike \S*job ~?20\.00 MiB 20$/);
assert.match((await owners())[1], /^load_cache \S*job ~?8\.00 MiB 1$/);

for (const [width, height] of [[1366, 768], [390, 844]]) {
    await page.resize(width, height);
    const boxes = await page.run(() => [...document.querySelectorAll('.verdict, [data-card="Largest owners"] tbody tr:nth-child(-n+5)')]
        .map(node => node.getBoundingClientRect().toJSON()));
    assert.deepEqual(boxes.map(box => box.top >= 0 && box.bottom <= height && box.right <= width), Array(6).fill(true));
}

await page.click('[data-card="Largest owners"] th button', 'Calls');
assert.match((await owners())[0], /^tiny_temporaries \S*job ~?0\.00 MiB 50,000$/);
await page.click('[data-card="Largest owners"] button', 'At the end');
assert.match((await owners()).find(row => row.startsWith('leak ')), / ~?1\.00 MiB 1$/);
assert.ok(!(await owners()).some(row => /^make_spike.*20\.00/.test(row)));

assert.equal(await page.text('[data-card=Stacks] [aria-pressed=true]'), 'Heap at its peak');
assert.match(await page.text('.flame-status'), /^All ~?28\.0\d MiB/);
await page.click('[data-card=Stacks] button', 'Heap at the end');
assert.match(await page.text('.flame-status'), /^All ~?9\.0\d MiB/);
END
}

test_a_moment_and_a_range_open_where_they_were_asked_to() {
    record_spike
    visit job.llm@loaded job.llm@peak job.llm@loaded..freed job.llm@freed..done <<'END'
const verdicts = await page.texts('.verdict');
assert.match(verdicts[0], /^The heap held 8\.0\d MiB.* at 'loaded'\. .* is load_cache/);
assert.match(verdicts[1], /^The heap peaked at 28\.0\d MiB.* is make_spike/);
assert.match(verdicts[2], /^The heap peaked at 28\.0\d MiB.* is make_spike/);
assert.match(verdicts[3], /^The heap peaked at 9\.0\d MiB.* is load_cache/);
assert.ok((await page.texts('#capture-4 .facts li')).includes("from 'freed' to 'done'"));
assert.equal(await page.text('#capture-1 [data-card=Stacks] [aria-pressed=true]'), "Heap at 'loaded'");
END
}

test_a_live_process_opens_on_the_present_with_resident_beside_requested() {
    start_probe env LLM_OPTIONS=-LLM "$JOB" untouched
    visit "$probe" <<'END'
assert.match(await page.text('.verdict'), /^The heap holds 264\.0\d MiB \(~?\d\d?\.\d\d MiB resident\) now\. The largest owner is load_cache/);
const owners = () => page.texts('[data-card="Largest owners"] tbody tr');
await page.click('[data-card="Largest owners"] .fold[aria-label^=ProgramSize]');
assert.ok((await owners()).some(row => /^libc\.so\.6 \d/.test(row)), `${await owners()}`);

await page.click('[data-card="Largest owners"] input');
await page.press(...'reserve');
assert.match((await owners()).join('|'), /^reserve_table \S*job ~?([\d.]+ KiB|[0-4]\.\d\d MiB) 256\.00 MiB 1$/);
await page.resize(390, 844);
assert.match((await owners())[0], /iB of 256\.00 MiB 1$/);
END
}

test_tags_open_into_their_children_and_a_filter_finds_what_is_folded() {
    dead_actor 'hold World/Meshes 12582912' 'hold World/<b>Sky 4194304' 'spike Audio 31457280'
    visit "$dead" <<'END'
const names = () => page.texts('[data-card="Largest owners"] td.name');
assert.deepEqual((await names()).slice(0, 2), ['Audio', 'World']);
await page.click('[data-card="Largest owners"] .fold[aria-label^=World]');
assert.deepEqual((await names()).slice(1, 4), ['World', 'Meshes', '<b>Sky']);
await page.press('Enter');
await page.click('[data-card="Largest owners"] input');
await page.press(...'<b>');
assert.deepEqual(await names(), ['World', '<b>Sky']);
END
}

test_a_process_killed_unwatched_has_its_functions_history() {
    { LLM_OPTIONS=-LLM "$JOB" killed || true; } 2>/dev/null
    visit "$LLM_DIR"/*.llmseg <<'END'
assert.match(await page.text('.verdict p'), /^The process was killed, or crashed\./);
assert.match(await page.text('.verdict'), / leak grew most, by [1-6]\.00 MiB\.| Keeps growing: leak,/);
assert.deepEqual((await page.texts('[data-card=Functions] .entry')).slice(-2), ['leak 6.00 MiB', 'load_cache 8.00 MiB']);
const history = await page.run(() => captures[0].tracker('Functions').byName.get('leak').values.map(bytes => bytes / 2 ** 20));
assert.deepEqual([...new Set(history)], [0, 1, 2, 3, 4, 5, 6]);
assert.ok((await page.texts('[data-card="What grew"] tbody tr')).includes('leak 0.00 MiB 6.00 MiB +6.00 MiB'));
END
}

test_the_parts_of_a_measured_row_are_charted_only_where_it_was_measured() {
    start_actor 'mark early' 'hold Audio 1000'
    visit "$probe" <<'END'
await page.click('[data-card=Platform] .entry', 'ProgramSize');
assert.ok((await page.texts('[data-card=Platform] .entry')).some(row => /^libc\.so\.6 \d/.test(row)));
const [whole, part] = await page.run(() => ['ProgramSize', 'ProgramSize/libc.so.6'].map(name =>
    captures[0].tracker('Platform').byName.get(name).values.map(bytes => bytes === null)));
assert.deepEqual([part, part[0], part.at(-1)], [whole, true, false]);
END
}

test_a_small_heap_is_not_taken_for_the_whole() {
    start_actor 'map 67108864' 'hold Audio 1048576'
    visit "$probe" <<'END'
assert.match(await page.text('.verdict'),
             /^The heap holds 1\.0\d MiB now\. Most memory is outside it: Total is ~?[67]\d\.\d\d MiB\. .* is map_pages, with ~?64\.00 MiB\.$/);
assert.match(await page.text('[data-card="Largest owners"] tbody tr'), /^map_pages \S*actor, mapped /);
END
}

test_an_untracked_process_has_owners_and_no_word_of_a_heap() {
    start_probe sh -c 'echo $$; exec cat'
    visit "$probe" <<'END'
assert.match(await page.text('.verdict'), /^Total holds \S+ MiB now\. The largest owner is /);
assert.doesNotMatch(await page.text('[data-card="Largest owners"]'), /heap/);
END
}

test_a_scan_is_in_the_verdict() {
    start_probe "$BUILD_DIR/tests/scan/lost_and_kept"
    tell_probe lose
    llmtop scan "$probe" -o scan.llm >/dev/null || skip "cannot scan here"
    visit scan.llm <<'END'
assert.match(await page.text('.verdict p'), /^Scanned: \S+ (Ki)?B in 1 block is unreachable/);
const top = await page.run(() => {
    document.querySelector('.verdict a').click();
    return document.querySelector('[data-card="Scan"]').getBoundingClientRect().top / innerHeight;
});
assert.ok(top < 1, 'the link leads to the card');
END
}

test_a_file_that_missed_its_peak_says_so() {
    local m=$((1 << 20))
    {
        echo time,group,name,bytes,peak,blocks
        printf '2026-12-25T08:00:0%d.000Z,default,%s,%d,%d,1\n' 0 Level $((20 * m)) $((20 * m)) 0 Heap $((20 * m)) $((20 * m)) \
            1 Level $((50 * m)) $((150 * m)) 1 Heap $((50 * m)) $((150 * m)) 2 Level $m $((150 * m)) 2 Heap $m $((150 * m))
    } >spike.csv
    visit spike.csv <<'END'
assert.equal(await page.text('.verdict'), 'The heap reached 150.00 MiB, at a moment that is not kept. The highest that is kept ' +
                                          'has 50.00 MiB, at 0:01. The largest owner is Level, with 50.00 MiB.');
END
}

run_tests
