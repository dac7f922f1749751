// The sections of stats: a card for each family of tables, and the peak of every stat.

// By the stems of their tables' names, in the order of the page. Any other stem gets a card of its own after these.
const FAMILIES = [
    {title: 'Frames', stems: ['unit']},
    {title: 'Hitches', stems: ['hitches']},
    {title: 'Stat groups', stems: ['group', 'tree'], titles: {group: 'Flat', tree: 'As a tree', group_counters: 'Values'}},
    {title: 'Commands', stems: ['commands']},
    {title: 'Assets', stems: ['demands', 'assets']},
    {title: 'Worlds', stems: ['world']},
];

const stemOf = table => table.name.split('_')[0];

// Tables with a subject, such as a stat group or a world, show one subject at a time.
function familyCard({title, titles = {}}, tables) {
    const body = el('div', {class: 'sheets'});
    const subjects = [...new Set(tables.map(table => table.subject))].filter(Boolean);
    const titleOf = table => subjects.length > 1 && Object.hasOwn(titles, table.name) ? titles[table.name]
                                                                                      : table.title !== title && table.title;
    const show = chosen => replace(body, tables.filter(({subject}) => !subject || subject === chosen.name)
                                               .map(table => dataTable(table, {title: titleOf(table)})));
    return card(title, chooser(title, subjects.map(name => ({name})), show), body);
}

function statTablesSection({sheets: tables, leftOut}) {
    const families = [...FAMILIES];
    for (const table of tables)
        if (!families.some(({stems}) => stems.includes(stemOf(table))))
            families.push({title: table.title, stems: [stemOf(table)]});
    return [families.map(family => {
        const members = tables.filter(table => family.stems.includes(stemOf(table)));
        return members.length > 0 && familyCard(family, members);
    }), leftOut > 0 && note(`${plural(leftOut, 'more table')} would not fit in this file.`)];
}

function statsSection({rows, leftOut}, capture) {
    const filter = filterBox();
    const table = tableOf([
        {title: 'Name', kind: 'name', key: row => row.name, cell: row => row.name},
        {title: 'Highest', kind: 'numeric', cell: row => quantity(row.peak, row)},
        {title: 'Reached', kind: 'numeric', key: row => row.time,
         cell: row => row.time === null ? size(null) : capture.clock(row.time)},
    ], rows, {limit: 10, filter});
    return card('Highest stats', filter, table,
                note('The tables above show the end of the capture. These are the highest figures of all its moments, ',
                     'named as a budget names them after "stat:".',
                     leftOut > 0 && ` ${plural(leftOut, 'more figure')} would not fit in this file.`));
}
