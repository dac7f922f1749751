#!/bin/bash
# The report's tables in a narrow window.
# shellcheck source=tests/frames/lib.sh
source "$SOURCE_DIR/tests/frames/lib.sh"
# shellcheck source=lib.sh
source "$SOURCE_DIR/tests/export/html/lib.sh"

test_no_word_of_a_name_is_broken() {
    { calm 3 && synchronous_load && calm 3; } | act
    visit dead.llmseg <<'END'
await page.resize(375, 800);
const words = await page.run(() => [...document.querySelectorAll('.sheet td.name')].flatMap(cell => {
    const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    const found = [];
    while (texts.nextNode()) {
        for (const {0: word, index} of texts.currentNode.data.matchAll(/\w+/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, index);
            range.setEnd(texts.currentNode, index + word.length);
            found.push({word, lines: range.getClientRects().length});
        }
    }
    return found;
}));
assert.ok(words.some(({word}) => word === 'LoadAssetSync'));
assert.deepEqual(words.filter(({lines}) => lines > 1), []);
END
}

test_every_table_gives_its_columns_back() {
    { calm 3 && synchronous_load && calm 3; } | act
    visit dead.llmseg --budget Heap=1G <<'END'
const all = await page.texts('th');
assert.deepEqual(await page.texts('.table > .all-columns'), []);
await page.resize(375, 800);
const few = await page.texts('th');
for (const title of ['Budget', 'From', 'At the start'])
    assert.ok(all.includes(title) && !few.includes(title), title);
await page.run(() => [...document.querySelectorAll('.all-columns')].filter(button => button.checkVisibility())
                                                                   .forEach(button => button.click()));
assert.deepEqual(await page.texts('th'), all);
assert.equal(await page.run(() => document.documentElement.scrollWidth), 375, 'only the tables scroll sideways');
END
}

run_tests
