// A table that sorts by the column whose heading is pressed, and holds back all but its first rows.
//
// A column has a `title` and a `cell(row)`. With `key(row)` it can be sorted by, and unavailable keys go last either
// way. `kind` is its cells' class: "name" or "numeric", and "extra" for a column that a narrow window drops until the
// reader asks for all.

function sortedRows(rows, column, descending) {
    const compare = (a, b) => typeof a === 'string' ? a.localeCompare(b, 'en', {numeric: true}) : a - b;
    return rows.toSorted((first, second) => {
        const [a, b] = [column.key(first), column.key(second)];
        return a === null || b === null ? (a === null) - (b === null) : descending ? compare(b, a) : compare(a, b);
    });
}

function cellOf(column, row) {
    const parts = [column.cell(row)].flat();
    return el('td', {class: column.kind},
              parts.map(part => column.kind === 'name' && typeof part === 'string' ? breakable(part) : part));
}

function allColumnsButton(changed) {
    const button = el('button', {class: 'more all-columns', 'aria-pressed': 'false', onclick: () => {
        button.ariaPressed = button.ariaPressed !== 'true';
        changed(button.ariaPressed === 'true');
    }}, 'All columns');
    return button;
}

// Returns the table, and a function that gives it new rows. In a tree, `under(row)` gives those that follow a row and
// sort among themselves. A row's `severity` is its class.
function makeTable(columns, {sortBy = null, limit = Infinity, empty = 'Nothing to show.', under = () => [],
                             drawn = () => {}} = {}) {
    let rows = [];
    let sorted = columns.find(column => column.title === sortBy);
    let descending = true;
    let shown = limit;

    const sort = column => {
        descending = column === sorted ? !descending : column.kind.includes('numeric');
        sorted = column;
        draw();
    };
    const headings = columns.map(column => el('th', {class: column.kind, scope: 'col'},
        column.key ? el('button', {onclick: () => sort(column)}, column.title) : column.title));
    const body = el('tbody');
    const more = el('button', {class: 'more', onclick: () => draw(shown = shown * 10)});
    const nothing = note(empty);

    const inOrder = level =>
        (sorted ? sortedRows(level, sorted, descending) : level).flatMap(row => [row, ...inOrder(under(row))]);

    function draw() {
        headings.forEach((heading, i) => {
            heading.ariaSort = columns[i] !== sorted ? null : descending ? 'descending' : 'ascending';
        });
        const all = inOrder(rows);
        const visible = all.slice(0, shown);
        replace(body, visible.map(row => el('tr', {class: row.severity ?? null}, columns.map(column => cellOf(column, row)))));
        more.textContent = `Show ${formatCount(Math.min(all.length, shown * 10) - visible.length)} more`;
        more.hidden = visible.length === all.length;
        nothing.hidden = rows.length > 0;
        drawn();
    }

    const table = el('table', {}, el('thead', {}, el('tr', {}, headings)), body);
    const allColumns = columns.some(column => column.kind.includes('extra')) &&
                       allColumnsButton(pressed => table.classList.toggle('whole', pressed));
    return [el('div', {class: 'table'}, table, more, allColumns, nothing), newRows => draw(rows = newRows)];
}

function tableOf(columns, rows, options) {
    const [table, setRows] = makeTable(columns, options);
    setRows(rows);
    return table;
}

// A column of the bytes that `key` gives for a row.
function sizeColumn(title, key, {kind = 'numeric', signed = false} = {}) {
    return {title, kind, key, cell: row => size(key(row), {signed, estimate: row.estimate})};
}
