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
    const show = (column, shown) =>
        node.querySelectorAll(`:scope > table > * > tr > :nth-child(${columns.indexOf(column) + 2})`)
            .forEach(cell => cell.hidden = !shown);
    columns.forEach(column => show(column, true));
    const spare = columns.toReversed().sort((a, b) => a.importance - b.importance);
    while (button.ariaPressed !== 'true' && spare.length > 1 && node.scrollWidth > node.clientWidth)
        show(spare.shift(), false);
    node.querySelectorAll(':scope > table > * > .opened > td')
        .forEach(cell => cell.colSpan = 1 + spare.length);
    button.hidden = button.ariaPressed !== 'true' && spare.length === columns.length;
}

// A row with details opens to them where it stands. The first of a table's details is open from the start.
function dataRows(data) {
    const details = new Map(data.details?.map(({link, sheets}) => [link, sheets]));
    const rows = linkRows(data);
    const top = rows.filter(row => row.parent === null);
    const isTree = top.length < rows.length;
    const first = rows.find(row => row.link === data.details?.[0]?.link);
    if (first)
        first.opened = true;
    const open = row => {
        row.opened = !row.opened;
        setRows(top);
        row.opener.focus({preventScroll: true});
        row.panel?.scrollIntoView({block: 'nearest'});
        row.opener.scrollIntoView({block: 'nearest'});
    };
    const detail = row => row.panel ??= el('div', {class: 'detail'}, details.get(row.link).map(part => dataTable(part)));
    const label = row => el('span', {}, !details.has(row.link) ? breakable(row.label) : row.opener =
        el('button', {class: 'link', 'aria-expanded': `${!!row.opened}`, onclick: () => open(row)}, breakable(row.label)),
        [row.note, row.window].filter(Boolean).map(text => el('small', {class: 'remark'}, breakable(text))));
    const words = row => [row.label, row.note, ...row.cells.map(cell => cell?.length === 1 ? cell[0] : '')].join(' ').trim();
    const columns = data.columns.map((column, i) => ({
        ...column, kind: column.isText ? 'words' : 'numeric', cell: row => dataCell(row.cells[i]), index: i,
        key: !data.fixed && (row => row.cells[i] && row.cells[i].at(-1)),
    })).filter(({index}) => data.rows.some(row => row.cells[index] !== null));

    const fit = () => fitColumns(table, columns, all);
    const all = allColumnsButton(fit);
    const [table, setRows] = makeTable(
        [{title: data.rowTitle, kind: 'name', cell: label, key: !data.fixed && (row => row.label)}, ...columns],
        {sortBy: columns.find(column => column.sorted)?.title, limit: data.fixed ? Infinity : FIRST_ROWS * (isTree ? 2 : 1),
         children: row => row.children, detail, words, drawn: fit});
    const letters = row => largest([row.label, row.note, row.window].map(text => text.length)) + 2 * row.depth;
    table.style.setProperty('--letters', largest(rows.map(letters)));
    setRows(top);
    onWidth(table, fit);
    return [table, all];
}

function dataTable(data, {title = data.title} = {}) {
    const isSlim = data.rows.length > 0 && data.columns.length <= 4 && !data.graph && !data.details?.length;
    return el('div', {class: isSlim ? 'sheet slim' : 'sheet', 'data-sheet': data.name},
        el('header', {}, title && el('h3', {}, title), el('small', {}, data.description),
           el('small', {class: 'window'}, data.window)),
        data.caption.length > 0 && el('div', {class: 'caption'}, data.caption.map(text => el('p', {}, text))),
        data.graph && graphOf(data.graph),
        data.rows.length > 0 && dataRows(data),
        data.leftOut > 0 && note(`${plural(data.leftOut, 'more row')} would not fit in this file.`));
}
