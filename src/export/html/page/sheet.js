// Any sheet (snapshot/table.h): its heading, its sentences, its graph and its table. sheet_json.c describes the cells.

const SHEET_ROWS = 15; // at first

// As the memory charts count time. A build may have come before the capture began.
const formatMoment = seconds => `${seconds <= -0.0005 ? '−' : ''}${formatClock(Math.abs(seconds), 0.001)}`;

function sheetCell(cell) {
    if (cell === null)
        return null;
    const [text, figure] = cell;
    return figure === null ? size(null) : text === null ? formatMoment(figure) : breakable(text);
}

// Gives each row its `depth` and its `children`.
function growTree(sheet) {
    const rows = sheet.rows.map(row => ({...row, children: []}));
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
function sheetTable(sheet, opener) {
    const rows = growTree(sheet);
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
           [row.note, row.basis].filter(Boolean).map(text => el('small', {class: 'remark'}, breakable(text)))));
    const columns = sheet.columns.map((column, i) => ({
        ...column, kind: column.isText ? 'words' : 'figure', cell: row => sheetCell(row.cells[i]), index: i,
        key: !sheet.fixed && (row => row.cells[i] && row.cells[i].at(-1)),
    })).filter(({index}) => sheet.rows.some(row => row.cells[index] !== null));

    const fit = () => fitColumns(table, columns, all);
    const all = allColumnsButton(fit);
    const [table, setRows] = makeTable(
        [{title: sheet.rowTitle, kind: 'name', cell: label, key: !sheet.fixed && (row => row.label)}, ...columns],
        {sortBy: columns.find(column => column.sorted)?.title, limit: sheet.fixed ? Infinity : SHEET_ROWS * (isTree ? 2 : 1),
         under: row => row.folded ? [] : row.children, drawn: fit});
    const letters = row => largest([row.label, row.note, row.basis].map(text => text.length)) + 2 * row.depth;
    table.style.setProperty('--letters', largest(rows.map(letters)));
    setRows(top);
    onWidth(table, fit);
    return [table, all];
}

// The first of a sheet's details is open from the start.
function sheetOf(sheet, {title = sheet.title} = {}) {
    const details = new Map(sheet.details?.map(({link, sheets}) => [link, sheets]));
    const panel = el('div', {class: 'detail'});
    const show = sheets => replace(panel, sheets.map(part => sheetOf(part)));
    const opener = row => details.has(row.link) && (() => show(details.get(row.link)).scrollIntoView({block: 'nearest'}));
    const isSlim = sheet.rows.length > 0 && sheet.columns.length <= 4 && !sheet.graph && details.size === 0;
    return el('div', {class: isSlim ? 'sheet slim' : 'sheet', 'data-sheet': sheet.name},
        el('header', {}, title && el('h3', {}, title), el('small', {}, sheet.description),
           el('small', {class: 'basis'}, sheet.basis)),
        sheet.lead.length > 0 && el('div', {class: 'lead'}, sheet.lead.map(text => el('p', {}, text))),
        sheet.graph && graphOf(sheet.graph),
        sheet.rows.length > 0 && sheetTable(sheet, opener),
        sheet.leftOut > 0 && note(`${plural(sheet.leftOut, 'more row')} would not fit in this file.`),
        details.size > 0 && show(sheet.details[0].sheets));
}
