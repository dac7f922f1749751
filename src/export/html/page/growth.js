// The section on what grew: rows that keep rising, and the changes across the range of time that the charts show.

function describeLeak(leak, capture) {
    const tag = capture.link(leak.group, leak.tag);
    return el('li', {}, leak.code ? [el('code', {}, capture.link('Functions', leak.code)), ' under ', tag] : tag,
              leak.group === 'Default' ? '' : ` (${leak.group})`, leak.place ? ` in ${leak.place}` : '',
              ' has grown ',
              el('strong', {}, formatSize(60 * leak.rate, leak)), ` a minute for ${formatDuration(leak.duration)}.`);
}

// A parent stands for its own bytes alone, so that nothing is listed twice. It stays whole if its parts are not known.
function changesOf(tracker, first, last) {
    const isKnown = ({kind, values}) => kind !== 'part' || values[first] !== null && values[last] !== null;
    const ownRows = row => row.children.length > 0 && row.children.every(isKnown)
        ? [row.ownPart ??= ownPart(row), ...row.children.flatMap(ownRows)] : [row];
    return [...tracker.parts.flatMap(ownRows), tracker.untracked].filter(Boolean).map(row => ({
        ...row, before: row.values[first], after: row.values[last], estimate: isEstimate(row, first, last),
        change: difference(row.values[last], row.values[first])}));
}

// Moves one end of the view to the start, a mark or the end.
function momentPicker(capture, label, end) {
    const moments = [{time: 0, name: 'the start'}, ...capture.marks, {time: capture.duration, name: 'the end'}];
    const other = el('option', {hidden: ''});
    const choose = () => {
        const time = moments[select.selectedIndex].time;
        if (end === 'from')
            capture.zoom(time, time < capture.to ? capture.to : capture.duration, time < capture.duration ? 0 : undefined);
        else
            capture.zoom(time > capture.from ? capture.from : 0, time, time > 0 ? 0 : undefined);
    };
    const closest = Math.min(...capture.marks.slice(1).map(({time}, i) => time - capture.marks[i].time || Infinity));
    const select = el('select', {onchange: choose},
                      moments.map(({time, name}) => el('option', {}, `${capture.clock(time, closest)} ${name}`)), other);
    const isShown = moment => Math.abs(moment?.time - capture[end]) < 1e-7;
    const follow = () => {
        const index = isShown(moments[select.selectedIndex]) ? select.selectedIndex : moments.findIndex(isShown);
        other.textContent = capture.clock(capture[end]);
        select.selectedIndex = index < 0 ? moments.length : index;
    };
    follow();
    capture.addEventListener('zoom', follow);
    return el('label', {}, label, select);
}

function growthSection({leaks}, capture) {
    if (capture.duration === 0 || capture.trackers.length === 0)
        return null;
    let tracker, first, last, reach;
    const [table, setRows] = makeTable([
        {title: 'Name', kind: 'name', key: row => row.name,
         cell: row => capture.link(tracker.name, (row.owner ?? row).name, row.name)},
        sizeColumn('From', row => row.before, {kind: 'numeric extra'}),
        sizeColumn('To', row => row.after),
        sizeColumn('Change', row => row.change, {signed: true}),
        {title: '', kind: 'gauge extra', cell: ({change}) =>
            bar(reach(Math.min(change, 0)), reach(Math.max(change, 0)), change > 0 ? 'rise' : 'fall')},
        {title: 'Trend', kind: 'trend extra', cell: row => sparkline(row, tracker.times, first, last)},
    ], {sortBy: 'Change', limit: 10, empty: 'Nothing changed.'});
    const outcome = note();

    const compare = () => {
        [first, last] = [nearest(tracker.times, capture.from), nearest(tracker.times, capture.to)];
        // A recording's very first snapshot often comes before the first measurement.
        if (first === 0 && last > 1 && tracker.total?.values[0] === null && tracker.total.values[1] !== null)
            first = 1;
        const all = changesOf(tracker, first, last);
        const rows = all.filter(row => row.change);
        const [fall, rise] = [-1, 1].map(sign => largest([0, ...rows.map(row => sign * row.change)]));
        reach = change => (change + fall) / (fall + rise);
        setRows(rows);
        const unknown = all.filter(row => row.change === null).length;
        const total = tracker.total ? difference(tracker.total.values[last], tracker.total.values[first]) : null;
        const estimate = total !== null && isEstimate(tracker.total, first, last);
        const [from, to] = [first, last].map(i => capture.clock(tracker.times[i], tracker.times[last] - tracker.times[first]));
        replace(outcome, `From ${from} to ${to}, `,
                total !== null && ['Total changed by ', el('strong', {}, formatSize(total, {signed: true, estimate})), ': '],
                `${plural(rows.filter(row => row.change > 0).length, 'row')} grew and `,
                `${formatCount(rows.filter(row => row.change < 0).length)} shrank.`,
                unknown > 0 && ` ${plural(unknown, 'row')} cannot be compared, for want of a measurement.`);
    };
    capture.addEventListener('zoom', compare);
    // Without tags, Default has little to say.
    const hasTags = capture.trackers[0].parts.some(row => row.kind === 'tag' && row.name !== 'Untagged');
    const leads = ({name}) => name === 'Functions' && !hasTags;
    return card('What grew', chooser('Tracker', capture.trackers.toSorted((a, b) => leads(b) - leads(a)), chosen => compare(tracker = chosen)),
                leaks.length > 0 && el('ul', {class: 'callout'}, leaks.map(leak => describeLeak(leak, capture))),
                el('div', {class: 'pickers'}, momentPicker(capture, 'From', 'from'), momentPicker(capture, 'to', 'to')),
                outcome, table);
}
