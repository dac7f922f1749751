#!/bin/bash
# The report's frames, hitches, stats and assets, in Chromium. Times come from the puppet's injected clock.

# shellcheck source=tests/frames/lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"
# shellcheck source=tests/export/html/lib.sh
source "$SOURCE_DIR/tests/export/html/lib.sh"

test_a_hitch_is_in_the_graph_the_list_and_the_budgets() {
    act < <(calm 3 && synchronous_load && calm 2 && work Game Save 70 && say 'Game frame' && calm 300)
    export VERDICT
    visit dead.llmseg --budget 'stat:unit/Frame.max=33ms' --budget 'stat:unit/Run.hitches=5' <<'END'
assert.equal(await page.text('.graph-status'), 'Frame time, highest of the capture: 426.00 ms at #4');
await page.hover('.graph', 0.9, 0.5);
assert.match(await page.text('.graph-status'), /^Frame time: 16.00 ms at #2\d\d$/);
await page.click('.graph');
await page.press('Home', ...Array(6).fill('ArrowRight'));
assert.equal(await page.text('.graph-status'), 'Frame time: 70.00 ms at #7');
assert.equal(await page.text('.graph .budget-name'), '60.00 ms');
assert.match(await page.text('[data-sheet=unit] .window'), /^process, over \d\.\d s$/);
assert.match(await page.text('[data-sheet=unit_threads] tbody tr'), /^Game 6.00 ms 6.00 ms 10.00 ms/);

const hitches = await page.texts('[data-sheet=hitches] > .table > table > tbody > tr:not(.opened)');
assert.equal(hitches.length, 2);
assert.match(hitches[0], /^7 \S+ 70.00 ms .*Save/);
assert.ok(hitches[1].endsWith(process.env.VERDICT), hitches[1]);
assert.equal(await page.text('.detail .caption p'), process.env.VERDICT);
const scopes = () => page.texts('[data-sheet=hitch] td.name');
assert.match((await scopes())[1], /^CreateVertexBuffer/);
await page.click('.detail button.fold');
assert.deepEqual((await scopes()).slice(0, 2), ['Submit', 'Game']);
await page.click('[data-sheet=hitches] .link', '7');
assert.equal(await page.text('.detail h3'), 'Hitch in frame 7');

assert.deepEqual(await page.texts('.card:has(.budget-result) tbody tr'), [
    'unit/Frame.max Stat 426.00 ms 33.00 ms Over by 393.00 ms', 'unit/Run.hitches Stat 2 5 3 to spare']);
await page.click('.card:last-child input');
await page.press(...'frame.max');
assert.match(await page.text('.card:last-child tbody'), /^unit\/Frame.max 426.00 ms \S+$/);
END
}

test_groups_are_chosen_and_sorted_and_hostile_names_fit_a_phone() {
    local i long
    long=$(printf 'W%.0s' {1..200})
    act < <(for i in 1 2 3; do
        work Game '</script><img/src=x>' 2 && work Game "$long" 1 && work Game Tick 4
        say 'Game hold __proto__ Pool 3145728; Game frame'
    done)
    visit dead.llmseg <<'END'
const names = () => page.texts('[data-sheet=group] td.name');
assert.deepEqual(await names(), ['Tick', '</script><img/src=x>', 'W'.repeat(200)]);
await page.click('[data-sheet=group] th button', 'INC AVG');
assert.deepEqual(await names(), ['W'.repeat(200), '</script><img/src=x>', 'Tick']);
assert.equal(await page.run(() => document.querySelectorAll('img, main script').length), 0);

const headings = () => page.texts('[data-sheet=group] th');
const all = await headings();
await page.resize(320, 800);
assert.deepEqual(await page.run(() => [document.documentElement, ...document.querySelectorAll('.card, .table')]
    .filter(node => node.scrollWidth > node.clientWidth).map(node => node.textContent.slice(0, 40))), []);
const few = await headings();
assert.ok(few.length < all.length && few.includes('INC AVG'), `${few}`);
await page.click('[data-sheet=group] > .more');
assert.deepEqual(await headings(), all);

await page.click('.buttons button', '__proto__');
assert.match(await page.text('[data-sheet=group_counters] tbody tr'), /^Pool 6.00 MiB 9.00 MiB/);
END
}

test_a_frame_that_never_ended_is_an_estimate_with_values_unavailable() {
    act < <(calm 2 && say 'Game begin Engine Load; pass 500; Game begin Engine Read')
    visit dead.llmseg <<'END'
assert.match(await page.text('[data-sheet=hitches] tbody tr'), /^3 \S+ ~500.00 ms n\/a Game /);
END
}

test_each_world_of_the_demo_has_its_window_and_a_server_no_render_values() {
    need llm-demo
    llmtop run --headless --save game.llm -- llm-demo --frames 60 >/dev/null 2>&1
    visit game.llm <<'END'
assert.deepEqual((await page.texts('nav a')).slice(-7),
                 ['Frames', 'Hitches', 'Stat groups', 'Commands', 'Assets', 'Worlds', 'Highest stats']);
assert.equal(await page.text('[data-sheet=world_frames] h3'), 'Client: frames');
assert.match(await page.text('[data-sheet=world_frames] .window'), /^world, over [\d.]+ s, [\d.]+ samples\/s$/);
assert.match(await page.text('[data-sheet=world_residency] tbody tr'), /^Mesh ~\d/);
const drawCalls = async () => (await page.texts('[data-sheet=world_engine] tr')).find(row => row.startsWith('Draw calls'));
assert.doesNotMatch(await drawCalls(), /n\/a/);
await page.click('[aria-label=Worlds] button', 'Server');
assert.deepEqual(await page.texts('[data-sheet=world_frames] h3'), ['Server: frames']);
assert.match(await drawCalls(), /n\/a/);
END
}

# event ASSET FROM TO SECOND OUTCOME REASON
event() {
    printf '{"asset": "%s", "revision": "r1", "target": "linux", "from": "%s", "to": "%s", ' "${@:1:3}"
    printf '"begin": %d, "end": %d.25, "outcome": "%s", "reason": "%s"}\n' $((1700000000 + $4)){,} "${@:5}"
}

test_an_event_log_alone_lists_the_stuck_first_and_says_why() {
    {
        for i in {1..600}; do
            event "/Game/Fine$i" Acquired Installed 0 Success None
        done
        event /Game/Music ArtifactVerified Acquired 2 Success None
        event /Game/Music Acquired Failed 9 Failed ChecksumMismatch
        event /Game/Shader ArtifactBuilt Failed 4 Failed TargetMismatch
    } >cook.jsonl
    visit cook.jsonl <<'END'
assert.deepEqual(await page.texts('h1, .facts li, h2'),
                 ['cook.jsonl', '2023-11-14 22:13:20 UTC', 'events over 9.3 s', 'Assets']);
assert.match(await page.text('.caption'), /^602 demands: 2 stuck/);
assert.deepEqual((await page.texts('[data-sheet=demands] > .table > table > tbody > tr > td.name')).slice(0, 3),
                 ['/Game/Shader', '/Game/Music', '/Game/Fine1']);
assert.equal(await page.text('[data-sheet=demands] > .note'), '102 more rows would not fit in this file.');
assert.match(await page.text('.detail .caption'), /Last good state: ArtifactBuilt Check: the build/);
await page.click('.link', '/Game/Shader');
assert.deepEqual(await page.texts('.detail'), []);
await page.click('.link', '/Game/Music');
assert.match(await page.text('.detail .caption'), /Last good state: Acquired Check: the queue/);
assert.deepEqual(await page.texts('.detail tbody tr'),
                 ['Acquired ArtifactVerified 0:02.250 250.00 ms', 'Failed Acquired 0:09.250 250.00 ms ChecksumMismatch']);
assert.ok((await page.texts('[data-sheet=assets_stages] tbody tr')).some(row => row.startsWith('Installed 600 250.00 ms')));

for (const size of [[1366, 768], [390, 844]]) {
    await page.resize(...size);
    const [row, answer] = await page.run(() => [document.querySelector('.link[aria-expanded=true]'), document.querySelector('.detail')]
        .map(node => node.getBoundingClientRect().toJSON()));
    assert.ok(answer.top >= row.bottom && answer.top < row.bottom + 100 && answer.right <= size[0], `${answer.top} after ${row.bottom}`);
}
const names = () => page.texts('[data-sheet=demands] > .table > table > tbody > tr > td.name');
await page.click('[data-sheet=demands] input');
await page.press(...'fine49');
assert.deepEqual((await names()).slice(0, 2), ['/Game/Fine49', '/Game/Fine490']);
await page.press('<');
assert.deepEqual([await names(), await page.text('[data-sheet=demands] .table > .note')], [[], 'No name matches.']);
END
}

run_tests
