// The sections of figures that are not memory: a card for each family of sheets, and the highest of every figure.

// By the stems of their sheets' names, in the order of the page. Any other stem gets a card of its own after these.
const FAMILIES = [
    {title: 'Frames', stems: ['unit']},
    {title: 'Hitches', stems: ['hitches']},
    {title: 'Stat groups', stems: ['group', 'tree'], titles: {group: 'Flat', tree: 'As a tree', group_counters: 'Values'}},
    {title: 'Commands', stems: ['commands']},
    {title: 'Assets', stems: ['demands', 'assets']},
    {title: 'Worlds', stems: ['world']},
];

const stemOf = sheet => sheet.name.split('_')[0];

// Sheets with a subject, such as a stat group or a world, show one subject at a time.
function familyCard({title, titles = {}}, sheets) {
    const body = el('div', {class: 'sheets'});
    const subjects = [...new Set(sheets.map(sheet => sheet.subject))].filter(Boolean);
    const titleOf = sheet => subjects.length > 1 && Object.hasOwn(titles, sheet.name) ? titles[sheet.name]
                                                                                      : sheet.title !== title && sheet.title;
    const show = chosen => replace(body, sheets.filter(({subject}) => !subject || subject === chosen.name)
                                               .map(sheet => sheetOf(sheet, {title: titleOf(sheet)})));
    return card(title, chooser(title, subjects.map(name => ({name})), show), body);
}

function sheetsSection({sheets, leftOut}) {
    const families = [...FAMILIES];
    for (const sheet of sheets)
        if (!families.some(({stems}) => stems.includes(stemOf(sheet))))
            families.push({title: sheet.title, stems: [stemOf(sheet)]});
    return [families.map(family => {
        const members = sheets.filter(sheet => family.stems.includes(stemOf(sheet)));
        return members.length > 0 && familyCard(family, members);
    }), leftOut > 0 && note(`${plural(leftOut, 'more table')} would not fit in this file.`)];
}

function statsSection({rows, leftOut}, capture) {
    const [table, setRows] = makeTable([
        {title: 'Name', kind: 'name', key: row => row.name, cell: row => row.name},
        {title: 'Highest', kind: 'figure', cell: row => quantity(row.peak, row)},
        {title: 'Reached', kind: 'figure', key: row => row.time,
         cell: row => row.time === null ? size(null) : capture.clock(row.time)},
    ], {limit: 10, empty: 'No name matches.'});
    const show = () => setRows(rows.filter(row => row.name.toLowerCase().includes(filter.value.toLowerCase())));
    const filter = el('input', {type: 'search', placeholder: 'Filter', 'aria-label': 'Filter by name', oninput: show});
    show();
    return card('Highest stats', filter, table,
                note('The tables above show the end of the capture. These are the highest figures of all its moments, ',
                     'named as a budget names them after "stat:".',
                     leftOut > 0 && ` ${plural(leftOut, 'more figure')} would not fit in this file.`));
}
