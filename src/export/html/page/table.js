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

const filterBox = () => el('input', {type: 'search', placeholder: 'Filter', 'aria-label': 'Filter by name'});

// A table with more rows than this gets a filter of its own.
const LONG_TABLE = 15;

// The lines of a tree, each a row and its depth. With `matches`, only the rows that match, those above them, which
// open, and those below them.
function treeLines(rows, {order, children, matches}, depth = 0) {
    return order(rows).flatMap(row => {
        const found = !matches || matches(row);
        const below = found && row.folded ? [] : treeLines(children(row), {order, children, matches: !found && matches}, depth + 1);
        return found || below.length > 0 ? [{row, depth, isOpen: below.length > 0}, ...below] : [];
    });
}

// Returns the table, and a function that gives it new rows. A row's `severity` is its class. Of the options:
// - `children(row)` makes a tree, in which a row may be `folded`;
// - `detail(row)` gives what stands under a row that is `opened`; such a row is never held back;
// - `limitsTop` counts only the top level against the `limit`, so that opening a row pushes no other out;
// - `filter` is a filterBox that stands elsewhere, and `words(row)` what is searched, if not the first column's key.
function makeTable(columns, {sortBy = null, limit = Infinity, empty = 'Nothing to show.', children = () => [],
                             limitsTop = false, detail = null, filter = null, words = columns[0].key, drawn = () => {}} = {}) {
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
    const nothing = note();
    const search = filter ?? filterBox();
    search.oninput = () => draw();

    const folds = new Map();
    const fold = row => {
        row.folded = !row.folded;
        draw();
        folds.get(row)?.focus();
    };
    const branch = ({row, depth, isOpen}, cell) => {
        folds.set(row, children(row).length === 0 ? el('span', {class: 'fold'}) : el('button',
            {class: 'fold', 'aria-expanded': `${isOpen}`, 'aria-label': words(row), onclick: () => fold(row)}));
        replace(cell, el('div', {class: 'branch', style: {'--depth': Math.min(depth, 12)}}, folds.get(row), [...cell.childNodes]));
    };
    const drawLine = (line, isTree) => {
        const cells = columns.map(column => cellOf(column, line.row));
        if (isTree)
            branch(line, cells[0]);
        return [el('tr', {class: line.row.severity ?? null}, cells), line.row.opened &&
                el('tr', {class: 'opened'}, el('td', {colspan: columns.length}, detail(line.row)))];
    };
    const count = level => level.reduce((sum, row) => sum + 1 + count(children(row)), 0);

    const withinLimit = (lines, most) => {
        let counted = 0;
        return lines.filter(({row, depth}) => (counted += depth === 0 || !limitsTop) <= most || row.opened);
    };

    function draw() {
        headings.forEach((heading, i) => {
            heading.ariaSort = columns[i] !== sorted ? null : descending ? 'descending' : 'ascending';
        });
        const wanted = search.value.trim().toLowerCase();
        const all = treeLines(rows, {children, order: level => sorted ? sortedRows(level, sorted, descending) : level,
                                     matches: wanted && (row => words(row).toLowerCase().includes(wanted))});
        const visible = withinLimit(all, shown);
        const isTree = rows.some(row => children(row).length > 0);
        replace(body, visible.map(line => drawLine(line, isTree)));
        more.textContent = `Show ${formatCount(withinLimit(all, shown * 10).length - visible.length)} more`;
        more.hidden = visible.length === all.length;
        nothing.textContent = rows.length > 0 ? 'No name matches.' : empty;
        nothing.hidden = all.length > 0;
        search.hidden = !filter && !wanted && (!words || count(rows) <= LONG_TABLE);
        drawn();
    }

    const table = el('table', {}, el('thead', {}, el('tr', {}, headings)), body);
    const allColumns = columns.some(column => column.kind.includes('extra')) &&
                       allColumnsButton(pressed => table.classList.toggle('whole', pressed));
    return [el('div', {class: 'table'}, !filter && search, table, more, allColumns, nothing), newRows => draw(rows = newRows)];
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
