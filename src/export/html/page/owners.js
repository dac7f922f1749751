// The section that the page opens on: who held the memory at one moment. section_owners.c describes the rows.

// These say only that there is no tag, so what they hold stands in their place.
const NAMELESS = ['Untagged', 'Mappings', 'Mappings/Untagged'];

const FIRST_OWNERS = 8;

// `held` is what is resident, or the bytes where that is not known apart from them.
function unpackValue(value) {
    const [bytes, resident, estimate, residentEstimate] = value;
    return {bytes, estimate, held: resident ?? bytes, heldEstimate: resident === null ? estimate : residentEstimate};
}

// What a row holds beside the children that the file has room for, if that is worth a row.
function restOf(row) {
    const rest = field => row.children.reduce((left, child) => difference(left, child[field]), row[field]);
    return rest('held') > row.held / 20 ? [{...row, name: `${row.name} (the rest)`, bytes: rest('bytes'), held: rest('held'),
                                            calls: null, children: []}] : [];
}

// The top-level rows at one moment, the largest first.
function ownersAt(group, moment) {
    const rows = group.rows.map(([name, library, parent, calls, gap, ...values]) => ({
        name, library, parent, calls, gap, children: [], folded: true, present: values[moment] !== null,
        ...unpackValue(values[moment] ?? [0, null, false, false]),
    }));
    const top = [];
    // A moment may have no functions at all. If it has any, one that it lacks held nothing.
    const hasCode = rows.some(row => row.present && (row.library !== null || group.name !== 'Default'));
    for (const row of rows.filter(row => row.present || hasCode && row.calls > 0))
        (rows[row.parent]?.children ?? top).push(row);
    const dissolve = (row, mapped = false) => row.library === null && NAMELESS.includes(row.name) && row.children.length > 0
        ? [...row.children.flatMap(child => dissolve(child, row.name !== 'Untagged')), ...restOf(row)]
        : [Object.assign(row, {mapped})];
    return sortedRows(top.flatMap(row => dissolve(row)).filter(row => row.held !== 0 || row.bytes !== 0 || row.calls > 0),
                      {key: row => row.held}, true);
}

// FMallocUnused's two figures differ too, but nobody requested it.
const fallsShort = row => row.bytes - row.held >= Math.max(row.bytes / 8, 256 * KIB);

function ownerName(row, above, capture) {
    const name = row.library !== null ? el('code', {}, row.name)
        : capture.link('Default', row.name, above ? row.name.slice(above.name.length + 1) : row.name);
    const remark = [!row.name.startsWith(`${row.library}+`) && row.library, row.library !== null && row.mapped && 'mapped'].filter(Boolean).join(', ');
    return [el('span', {class: 'owner', title: row.name}, name, gapMark(row), remark && el('small', {}, ` ${remark}`))];
}

function ownersTable(top, capture, filter) {
    const everyRow = rows => rows.flatMap(row => [row, ...everyRow(row.children)]);
    const all = everyRow(top);
    const parents = new Map(all.flatMap(row => row.children.map(child => [child, row])));
    const both = all.some(fallsShort);
    const title = both ? 'Resident' : 'Size';
    const highest = largest(top.map(row => row.held));
    return tableOf([
        {title: 'Name', kind: 'name', key: row => row.name, cell: row => ownerName(row, parents.get(row), capture)},
        {title: '', kind: 'gauge extra', cell: row => bar(0, row.held / highest)},
        {title, kind: 'numeric', key: row => row.held, cell: row => [size(row.held, {estimate: row.heldEstimate}),
            fallsShort(row) && el('small', {class: 'remark narrow'}, `of ${formatSize(row.bytes, row)}`)]},
        both && {title: 'Requested', kind: 'numeric extra', key: row => fallsShort(row) ? row.bytes : null,
                 cell: row => fallsShort(row) && size(row.bytes, row)},
        all.some(row => row.calls !== null) && {title: 'Calls', kind: 'numeric', key: row => row.calls,
            cell: row => row.calls !== null && `${row.estimate && row.library !== null ? '~' : ''}${formatCount(row.calls)}`},
    ].filter(Boolean), top, {sortBy: title, limit: FIRST_OWNERS, limitsTop: true, children: row => row.children, filter,
                             words: row => `${row.name} ${row.library ?? ''}`, empty: 'There are no figures for this moment.'});
}

const capital = text => text[0].toUpperCase() + text.slice(1);

function ownersSection({moments, groups}, capture) {
    if (groups.length === 0)
        return null;
    const [body, when] = [el('div'), el('small')];
    const filter = filterBox();
    let moment = moments[0];
    const by = el('select', {'aria-label': 'Owners by', onchange: () => show()},
                  groups.map(({name}, i) => el('option', {}, i === 0 ? 'All owners' : name === 'Modules' ? 'Libraries' : name)));
    const show = () => {
        const group = groups[by.selectedIndex];
        const top = ownersAt(group, moments.indexOf(moment));
        replace(when, moment.words, ', ', momentClock(moment, capture));
        replace(body, ownersTable(top, capture, filter),
            note(moment.heap?.[1] === null && 'How much of the heap was resident then is not known, so its sizes are the requested ones. ',
                 top.some(row => row.name === 'FMallocUnused' && row.held < 0) && 'Untouched blocks make FMallocUnused negative. ',
                 top.some(row => row.calls !== null) && "Calls count from the program's start to the last moment. ",
                 top.some(row => row.estimate || row.heldEstimate) && '~ marks an estimate. ',
                 group.leftOut > 0 && `${plural(group.leftOut, 'smaller row')} left out.`),
            gapNotes(top));
    };
    const choices = moments.map(item => ({name: capital(item.words), item}));
    const momentChooser = chooser('Moment of the owners', choices, ({item}) => show(moment = item));
    return card(['Largest owners', when], [momentChooser, groups.length > 1 && by, filter], body);
}
