// The section of peaks: a table for each tracker and each tag set.

// A row has a gap if its values may be too low.
const gapMark = ({gap}) => gap && el('span', {class: 'doubtful', title: `May be too low: ${gap}`}, ' ?');

const gapNotes = rows => [...new Set(rows.map(row => row.gap).filter(Boolean))].map(gap =>
    note(el('span', {class: 'doubtful'}, '?'), ` may be too low: ${gap}.`));

function peaksTable(group, capture, filter) {
    const tracker = capture.tracker(group.name);
    const highest = largest(group.rows.map(row => row.peak));
    const {rows} = group;
    return tableOf([
        {title: 'Name', kind: 'name', key: row => row.name, cell: row => [capture.link(group.name, row.name), gapMark(row)]},
        sizeColumn('Peak', row => row.peak),
        {title: '', kind: 'gauge extra', cell: row => bar(0, row.peak / highest)},
        {title: 'Reached', kind: 'numeric extra', key: row => row.time,
         cell: row => row.time === null ? size(null) : capture.clock(row.time)},
        sizeColumn('At the end', row => row.last),
        rows.some(row => row.blocks !== null) && {title: 'Blocks', kind: 'numeric extra', key: row => row.blocks,
                                                  cell: row => row.blocks === null ? '' : formatCount(row.blocks)},
        tracker && {title: 'Trend', kind: 'trend extra',
                    cell: row => sparkline(tracker.byName.get(row.name), tracker.times)},
    ].filter(Boolean), rows, {sortBy: 'Peak', limit: 15, filter});
}

function peaksSection(groups, capture) {
    const body = el('div');
    const filter = filterBox();
    let group;
    const show = () => replace(body, peaksTable(group, capture, filter),
        note('A parent includes its children. Rows peak at different times, so peaks do not add up.',
             group.rows.every(row => row.sampled) ? ' These are the highest figures seen, so a brief spike may be missed.'
                 : group.rows.some(row => row.sampled) && " A resident row's peak is the highest that was measured.",
             group.rows.some(row => row.estimate) && ' ~ marks an estimate.',
             group.leftOut > 0 && ` ${plural(group.leftOut, 'smaller row')} would not fit in this file.`),
        gapNotes(group.rows));
    return groups.length > 0 && card('Peaks', [chooser('Group', groups, chosen => show(group = chosen)), filter], body);
}
