#!/bin/bash
# llmtop report, and its page in Chromium. Every visit also fails on a request, a dialog or an error in the console.

# shellcheck source=tests/cli/common.sh
source "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=tests/export/html/lib.sh
source "$SOURCE_DIR/tests/export/html/lib.sh"

# Five rows, 5 s apart. Net leaks, Meshes peaks in the middle, FMallocUnused turns negative, and one Total is missing.
write_game() {
    cat >LLM_Pid7_2026.12.25-08.00.00.csv <<'END'
Meshes,Meshes/Static,Net,Audio,FMallocUnused,TrackedTotal,Untracked,Total,
40.00,30.00,1.00,9.00,10.00,60.00,2.00,62.00,
50.00,35.00,2.00,9.00,5.00,66.00,2.00,68.00,
90.00,70.00,3.00,9.00,-20.00,82.00,2.00,84.00,
45.00,30.00,4.00,9.00,,,,,
38.00,30.00,12.00,9.00,4.00,63.00,2.00,65.00,
END
    game=LLM_Pid7_2026.12.25-08.00.00.csv
}

test_the_chart_answers_the_mouse() {
    write_game
    visit "$game" <<'END'
assert.deepEqual((await page.texts('.headline > div')).slice(0, 2),
                 ["Default Total's peak 84.00 MiB at 0:10", 'Total at the end 65.00 MiB +3.00 MiB overall']);

await page.hover('.plot', 0.28, 0.6);
assert.equal(await page.text('.tip'), '0:05 Total 68.00 MiB Meshes 50.00 MiB');
assert.deepEqual(await page.texts('.entry'), ['Total 68.00 MiB', 'Untracked 2.00 MiB', 'FMallocUnused 5.00 MiB',
                                              'Audio 9.00 MiB', 'Net 2.00 MiB', 'Meshes 50.00 MiB']);

await page.hover('.plot', 0.52, 0.88);
assert.equal(await page.text('.tip'), '0:10 Total 84.00 MiB FMallocUnused −20.00 MiB');
assert.ok((await page.texts('.level')).includes('−20'));
await page.hover('.plot', 0.76, 0.1);
assert.equal(await page.text('.tip'), '0:15 Total n/a');
assert.equal((await page.texts('.unmeasured')).length, 1);

const growth = async () => (await page.texts('.pickers ~ .table tbody tr'));
assert.deepEqual(await growth(), ['Net 1.00 MiB 12.00 MiB +11.00 MiB', 'Meshes (self) 10.00 MiB 8.00 MiB −2.00 MiB',
                                  'FMallocUnused 10.00 MiB 4.00 MiB −6.00 MiB']);
await page.drag('.plot', 0.27, 0.53);
const ticks = async () => (await page.texts('.plot text')).filter(text => text.includes(':'));
assert.ok((await ticks()).every(tick => tick >= '0:04' && tick < '0:11'), await ticks());
assert.equal((await growth())[0], 'Meshes/Static 35.00 MiB 70.00 MiB +35.00 MiB');
await page.click('[data-card=Default] button', 'All');
assert.equal((await ticks()).at(-1), '0:20');

await page.click('.entry', 'Meshes');
assert.deepEqual(await page.texts('.entry'), ['Meshes 90.00 MiB', 'Meshes (self) 20.00 MiB', 'Meshes/Static 70.00 MiB']);
END
}

# Level peaks at 150 MiB between two rows, and leaves its pages in FMallocUnused. The process never has 170 MiB.
test_a_spike_is_not_drawn_on_the_pages_that_it_left_unused() {
    long_rows() {
        printf "2026-12-25T08:00:0$1.000Z,default,%s\n" "Total,$2,$2," "FMallocUnused,$3,$3," "Level,$4,$5,1" "Heap,$4,$5,1"
    }
    local m=$((1 << 20))
    {
        echo time,group,name,bytes,peak,blocks
        long_rows 0 $((20 * m)) 0 $((20 * m)) $((20 * m))
        long_rows 1 $((120 * m)) $((100 * m)) $((20 * m)) $((150 * m))
        long_rows 2 $((20 * m)) 0 $((20 * m)) $((150 * m))
    } >spike.csv
    visit spike.csv <<'END'
assert.equal((await page.texts('.spikes')).length, 1);
assert.equal(Math.max(...(await page.texts('.level')).map(Number)), 140);
assert.deepEqual(await page.texts('.legend .moment'), ['Peak: Level reached 150.00 MiB, near 0:01', 'Highest moment, at 0:01']);
END
}

test_a_layer_breaks_where_it_was_not_measured() {
    printf '%s\n' Net,ProgramSize,Total, 1.00,50.00,51.00, 1.00,50.00,51.00, 1.00,,, 1.00,50.00,51.00, 1.00,50.00,51.00, >gap.csv
    visit gap.csv <<'END'
const shapes = await page.run(() => [...document.querySelectorAll('.layer')].map(path => path.getAttribute('d')));
const levels = shape => new Set(shape.match(/,[\d.]+/g)).size;
assert.deepEqual(shapes.map(shape => [shape.split('M').length - 1, levels(shape)]), [[1, 2], [2, 2]]);
END
}

# The marks lie microseconds apart, among more moments than the chart keeps. Idle frames all fit the ring, however late
# llmtop reads them.
test_two_close_marks_are_compared_as_they_were() {
    expect_status 0 llmtop run --headless --interval 0 --save close.llm -- \
        loader 'idle 2500 mark before load 1 mark after idle 2500' </dev/null
    visit close.llm <<'END'
const chosen = await page.run(() => [...document.querySelectorAll('.pickers select')].map((select, end) => {
    select.selectedIndex = 1 + end;
    select.dispatchEvent(new Event('change'));
    return select;
}).map(select => select.selectedOptions[0].text.split(' ')[1]));
assert.deepEqual(chosen, ['before', 'after']);
assert.equal((await page.texts('.pickers ~ .table tbody tr')).find(row => /^(Level|Tag)/.test(row)),
             'Level 0.00 MiB 1.00 MiB +1.00 MiB');
END
}

test_the_keyboard_moves_zooms_and_opens() {
    write_game
    visit "$game" <<'END'
await page.run(() => document.querySelector('[data-card=Default] button').focus());
await page.press(...Array(5).fill('Tab'), 'Home', 'ArrowRight');
assert.equal(await page.text('.plot:focus .tip'), '0:05 Total 68.00 MiB');
await page.press('+');
assert.match(await page.text('.pickers + .note'), /^From 0:05 to 0:15/);
await page.press('End');
assert.match(await page.text('.pickers + .note'), /^From 0:10 to 0:20/);
await page.press('0');
assert.match(await page.text('.pickers + .note'), /^From 0:00 to 0:20, Total changed by \+3.00 MiB/);
await page.press('Tab', 'Enter');
assert.equal(await page.text('.breadcrumbs strong'), 'Untracked');
END
}

test_peaks_sort_and_filter_and_budgets_are_judged() {
    write_game
    visit "$game" --budget Meshes=80M --budget Net=16M --budget Nett=1M <<'END'
const names = () => page.texts('[data-card=Peaks] td.name');
assert.deepEqual(await names(), ['Meshes', 'Meshes/Static', 'Net', 'FMallocUnused', 'Audio']);
await page.click('[data-card=Peaks] th button', 'Peak');
assert.deepEqual(await names(), ['Audio', 'FMallocUnused', 'Net', 'Meshes/Static', 'Meshes']);
await page.click('[data-card=Peaks] th button', 'Name');
assert.deepEqual(await names(), ['Audio', 'FMallocUnused', 'Meshes', 'Meshes/Static', 'Net']);
await page.click('[data-card=Peaks] input');
await page.press(...'mesh');
assert.deepEqual(await names(), ['Meshes', 'Meshes/Static']);

assert.deepEqual(await page.texts('.card:has(.budget-result) tbody tr'), [
    'Nett n/a 1.00 MiB Matches no row', 'Meshes 90.00 MiB 80.00 MiB Over by 10.00 MiB',
    'Net 12.00 MiB 16.00 MiB 4.00 MiB to spare']);
await page.click('.card:has(.budget-result) .link', 'Meshes');
assert.equal(await page.text('.budget-name'), 'Budget 80.00 MiB');
END
}

test_hostile_names_stay_text_and_fit_a_phone() {
    local long names
    long=$(printf 'W%.0s' {1..250})
    # shellcheck disable=SC2016 # none of it is for the shell
    names=('</script><script>alert(1)</script>' '<!--<script>' '<img/src=x/onerror=alert(1)>' '"onclick="alert(1)'
        '&lt;${alert(1)}' __proto__ 'a;b' $'\xff\e[2J' "$long")
    local actions=() name
    for name in "${names[@]}"; do
        actions+=("hold $name 2000000" "asset $name 1000" "mark $name")
    done
    llmtop run --headless --tagsets Assets --stacks '*' --save '<b>.llm' -- actor "${actions[@]}" 2>/dev/null
    visit '<b>.llm' --budget '*=1M' <<'END'
const whole = ['</script><script>alert(1)</script>', '<!--<script>', '"onclick="alert(1)', '&lt;${alert(1)}',
               '__proto__', 'a;b', '\\xff\\x1b[2J', 'W'.repeat(250)];
await page.click('[data-card=Peaks] .buttons button', 'Assets');
const [cells, options, frames] = [await page.texts('[data-card=Peaks] td.name'),
    await page.run(() => [...document.querySelectorAll('.pickers option')].map(({text}) => text.replace(/^\S+ /, ''))),
    await page.run(() => [...document.querySelectorAll('.flame button')].map(({ariaLabel}) => ariaLabel))];
for (const name of whole) {
    assert.ok(cells.includes(name), `${name} among ${cells}`);
    assert.ok(options.includes(name), `${name} among ${options}`);
    assert.ok(name.includes('/') || frames.includes(name), `${name} among ${frames}`);
}
assert.equal(await page.text('.facts li'), '<b>.llm');
assert.equal(await page.run(() => document.querySelectorAll('img, b, [onclick], main script').length), 0);

for (const width of [390, 320]) {
    await page.resize(width, 800);
    await page.hover('.plot', 0.95, 0.7);
    assert.deepEqual(await page.run(() => [document.documentElement, ...document.querySelectorAll('.card, .table')]
        .filter(node => node.scrollWidth > node.clientWidth).map(node => node.textContent.slice(0, 40))), []);
    assert.equal(await page.run(() => innerWidth), width);
}
END
}

test_a_recording_has_marks_a_flame_graph_and_a_dark_side() {
    llmtop run --headless --stacks '*' --save game.llm -- \
        actor 'hold World/Meshes 6291456' 'mark loaded' 'hold Audio 2097152' 2>/dev/null
    visit game.llm <<'END'
assert.equal(await page.text('h1'), 'actor');
for (const chart of ['Default', 'Platform', 'Functions'])
    assert.equal((await page.texts(`[data-card=${chart}] .mark`)).length, 1);
assert.match(await page.text('.flame-status'), /^All 8\.0\d MiB 100.0%$/);
await page.click('.flame button', 'Audio');
assert.match(await page.text('.flame-status'), /^Audio 2.00 MiB 2\d\.\d%$/);
const frames = await page.texts('.flame button');
assert.deepEqual([frames[1], frames.includes('main'), frames.includes('World')], ['Audio', true, false]);
await page.press('Escape', 'ArrowDown', 'ArrowDown');
assert.match(await page.text('.flame-status'), /^Meshes 6.00 MiB/);

const brightness = () => page.run(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
await page.prefer('light');
assert.ok(await brightness() > 200);
await page.prefer('dark');
assert.ok(await brightness() < 50);
END
}

test_each_capture_has_its_own_part_and_its_warnings() {
    write_game
    printf 'FMalloc,TrackedTotal,Untracked,Total,\n' >"LLMPlatform${game#LLM}"
    printf '70.00,70.00,1.00,71.00,\n%.0s' {1..5} >>"LLMPlatform${game#LLM}"
    head -c -1 "$SOURCE_DIR/tests/support/data/version1.llm" >cut.llm
    visit "$game" cut.llm "LLMPlatform${game#LLM}" <<'END'
assert.deepEqual(await page.texts('main > .card td.name'), ['LLM_Pid7_2026.12.25-08.00.00.csv', 'cut.llm']);
assert.equal(await page.text('h1'), 'LLM_Pid7_2026.12.25-08.00.00.csv');
assert.equal((await page.texts('#capture-1 .plot')).length, 2);
assert.match(await page.text('#capture-2 .callout'), /cut off/);
END
}

test_an_assumed_spacing_is_told_and_a_program_may_be_named_capture() {
    write_game
    llmtop record "$game" -o converted.llm
    llmtop record "$game" --interval 5 -o spaced.llm
    printf 'Time,Net,\n0,1.00,\n5,2.00,\n' >timed.csv
    cp "$(command -v actor)" capture
    llmtop run --headless --save real.llm -- ./capture 'hold Net 1000' 2>/dev/null
    visit "$game" converted.llm spaced.llm timed.csv real.llm <<'END'
assert.deepEqual((await page.texts('h1')).slice(1), ['converted.llm', 'spaced.llm', 'timed.csv', 'capture']);
assert.match(await page.text('#capture-1 .assumed'), /assumed to be 5 s apart.*--interval/);
assert.deepEqual(await page.run(() => [...document.querySelectorAll('article:has(.assumed)')].map(({id}) => id)),
                 ['capture-1', 'capture-2']);
END
}

test_a_long_capture_is_small_and_keeps_its_spikes() {
    # Noise in every tag is the worst case for size. T7's spike is lost in that of the whole.
    awk 'BEGIN {
        for (tag = 0; tag < 500; tag++) printf "T%d,", tag
        print "TrackedTotal,Untracked,Total,"
        for (row = 0; row < 2500; row++) {
            for (tag = sum = 0; tag < 500; tag++) {
                printf "%d.00,", size = tag == 7 && row == 1234 ? 123 : int(rand() * 100)
                sum += size
            }
            printf "%d.00,0.00,%d.00,\n", sum, sum
        }
    }' >long.csv
    visit long.csv <<'END'
assert.match(await page.text('.chart + .note'), /Of 2,500 moments, \d+ are drawn/);
await page.click('[data-card=Peaks] .link', 'T7');
assert.equal(await page.text('.breadcrumbs strong'), 'T7');
assert.equal(await page.run(() => captures[0].tracker('Default').byName.get('T7').peak), 123 * 2 ** 20);
assert.equal((await page.texts('.level')).find(level => level > 100), '120');
END
    expect_between "$(stat -c %s page.html)" 1000000 5000000 "the page's size"
}

test_the_engines_capture_shows_its_published_values() {
    local files=("$SOURCE_DIR"/../shared/csv/*.csv)
    [ -e "${files[0]}" ] || skip "there is no ../shared/csv"
    visit "${files[@]}" <<'END'
assert.equal((await page.texts('article')).length, 1);
const rows = await page.texts('.columns tbody tr');
for (const start of ['Total 830.58', 'TrackedTotal 789.20', 'Untracked 41.44',
                     'Total 961.69', 'TrackedTotal 918.22', 'Untracked 43.47'])
    assert.ok(rows.some(row => row.startsWith(start)), `${start} among ${rows}`);
END
}

test_no_mistake_costs_a_file() {
    write_game
    cp "$game" other.csv
    llmtop report other.csv -o page.html
    cp page.html before
    expect_status 2 llmtop report "$game"
    expect_said "add -o FILE.html"
    expect_status 2 llmtop report -o other.csv "$game"
    expect_said "'other.csv' is a capture"
    cmp "$game" other.csv
    expect_status 2 llmtop report "$game" missing.llm -o page.html
    expect_said missing.llm
    cmp before <(cat page.html*)
    (ulimit -f 8 && expect_status 2 llmtop report "$game" -o page.html)
    cmp before <(cat page.html*)
    expect_status 2 llmtop report "$game" -o /dev/full
    expect_said "cannot write /dev/full.*free some space"

    chmod 600 page.html
    ln -s page.html link.html
    llmtop report "$game" -o link.html
    expect_equal "$(stat -c %a page.html) $(readlink link.html)" '600 page.html'
    llmtop report "$game" -o page.html
    llmtop report "$game" -o /dev/stdout | cmp - page.html
    llmtop report "$game" -o - | cmp - page.html
}

run_tests
