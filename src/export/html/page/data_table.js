// Any table (snapshot/table.h): its heading, its caption, its graph and its rows. table_json.c describes the cells.

const FIRST_ROWS = 15;

// As the memory charts count time. A build may have come before the capture began.
const formatTimestamp = seconds => `${seconds <= -0.0005 ? '−' : ''}${formatClock(Math.abs(seconds), 0.001)}`;

function dataCell(cell) {
    if (cell === null)
        return null;
    const [text, value] = cell;
    return value === null ? size(null) : text === null ? formatTimestamp(value) : breakable(text);
}

// Gives each row its `depth` and its `children`.
function linkRows(data) {
    const rows = data.rows.map(row => ({...row, children: []}));
    for (const row of rows) {
        row.depth = row.parent === null ? 0 : rows[row.parent].depth + 1;
        rows[row.parent]?.children.push(row);
    }
    return rows;
}

// A narrow window drops the least important columns, as the console does, until the reader asks for them all.
function fitColumns(node, columns, button) {
    const show = (column, shown) => node.querySelectorAll(`tr > :nth-child(${columns.indexOf(column) + 2})`)
                                        .forEach(cell => cell.hidden = !shown);
    columns.forEach(column => show(column, true));
    const spare = columns.toReversed().sort((a, b) => a.importance - b.importance);
    while (button.ariaPressed !== 'true' && spare.length > 1 && node.scrollWidth > node.clientWidth)
        show(spare.shift(), false);
    button.hidden = button.ariaPressed !== 'true' && spare.length === columns.length;
}

// `opener(row)` gives the function that shows a row's details, if it has any.
function dataRows(data, opener) {
    const rows = linkRows(data);
    const top = rows.filter(row => row.parent === null);
    const isTree = top.length < rows.length;
    const fold = row => {
        row.folded = !row.folded;
        setRows(top);
        row.toggle.focus();
    };
    const label = row => el('div', {class: 'branch', style: {'--depth': Math.min(row.depth, 12)}},
        isTree && (row.toggle = row.children.length === 0 ? el('span', {class: 'fold'}) : el('button',
            {class: 'fold', 'aria-expanded': `${!row.folded}`, 'aria-label': row.label, onclick: () => fold(row)})),
        el('span', {}, opener(row) ? el('button', {class: 'link', onclick: opener(row)}, breakable(row.label))
                                   : breakable(row.label),
           [row.note, row.window].filter(Boolean).map(text => el('small', {class: 'remark'}, breakable(text)))));
    const columns = data.columns.map((column, i) => ({
        ...column, kind: column.isText ? 'words' : 'numeric', cell: row => dataCell(row.cells[i]), index: i,
        key: !data.fixed && (row => row.cells[i] && row.cells[i].at(-1)),
    })).filter(({index}) => data.rows.some(row => row.cells[index] !== null));

    const fit = () => fitColumns(table, columns, all);
    const all = allColumnsButton(fit);
    const [table, setRows] = makeTable(
        [{title: data.rowTitle, kind: 'name', cell: label, key: !data.fixed && (row => row.label)}, ...columns],
        {sortBy: columns.find(column => column.sorted)?.title, limit: data.fixed ? Infinity : FIRST_ROWS * (isTree ? 2 : 1),
         under: row => row.folded ? [] : row.children, drawn: fit});
    const letters = row => largest([row.label, row.note, row.window].map(text => text.length)) + 2 * row.depth;
    table.style.setProperty('--letters', largest(rows.map(letters)));
    setRows(top);
    onWidth(table, fit);
    return [table, all];
}

// The first of a table's details is open from the start.
function dataTable(data, {title = data.title} = {}) {
    const details = new Map(data.details?.map(({link, sheets}) => [link, sheets]));
    const panel = el('div', {class: 'detail'});
    const show = tables => replace(panel, tables.map(part => dataTable(part)));
    const opener = row => details.has(row.link) && (() => show(details.get(row.link)).scrollIntoView({block: 'nearest'}));
    const isSlim = data.rows.length > 0 && data.columns.length <= 4 && !data.graph && details.size === 0;
    return el('div', {class: isSlim ? 'sheet slim' : 'sheet', 'data-sheet': data.name},
        el('header', {}, title && el('h3', {}, title), el('small', {}, data.description),
           el('small', {class: 'window'}, data.window)),
        data.caption.length > 0 && el('div', {class: 'caption'}, data.caption.map(text => el('p', {}, text))),
        data.graph && graphOf(data.graph),
        data.rows.length > 0 && dataRows(data, opener),
        data.leftOut > 0 && note(`${plural(data.leftOut, 'more row')} would not fit in this file.`),
        details.size > 0 && show(data.details[0].sheets));
}
