// The head of a capture's part, with its warnings and main values, and the section with its totals.

const ENDINGS = {exited: 'exited', stopped: 'stopped', dead: 'killed or crashed'};

const captureTitle = ({program, target}) => program || target;
const reportKind = ({isLog}) => isLog ? 'Asset report' : 'Memory report';

function findTotal({totals}, name, group = null) {
    const rows = totals.filter(row => row.name === name && (!group || row.group === group));
    return rows.find(row => row.peak !== null) ?? rows[0];
}

function headline(summary, capture) {
    if (summary.isLog)
        return note('An event log has no figures of memory or frames. ', el('code', {}, '--events'),
                    ' joins it to a recording.');
    const tile = (title, value, remark) => el('div', {}, el('dt', {}, title), el('dd', {}, value), el('dd', {}, remark));
    const peak = (title, row) =>
        row && tile(title, [size(row.peak, row), gapMark(row)],
                      row.time === null ? 'never measured' : row.gap ? 'may be too low' : `at ${capture.clock(row.time)}`);
    const total = findTotal(summary, 'Total');
    const untracked = total && findTotal(summary, 'Untracked', total.group);
    const change = total && difference(total.last, total.first);
    return el('dl', {class: 'headline'},
        peak(`${total?.group} Total's peak`, total),
        total && tile('Total at the end', size(total.last, total),
                        change !== null && capture.duration > 0 && `${formatSize(change, {signed: true})} overall`),
        peak("Heap's peak", findTotal(summary, 'Heap', 'Default')),
        total?.group === 'Default' && peak("Platform Total's peak", findTotal(summary, 'Total', 'Platform')),
        untracked && tile('Untracked at the end', size(untracked.last, untracked), untracked.last !== null &&
                            total.last > 0 && `${(100 * untracked.last / total.last).toFixed(1)}% of Total`));
}

function summarySection(summary) {
    const facts = [
        summary.program ? summary.target : null,
        summary.range,
        summary.pid > 0 && `PID ${summary.pid}`,
        summary.began && `${summary.began.slice(0, 10)} ${summary.began.slice(11, 19)} UTC`,
        `${summary.isLog ? 'events' : plural(summary.snapshots, 'moment')} over ${formatDuration(summary.duration)}`,
        summary.allocator,
        ENDINGS[summary.state],
    ];
    return el('header', {}, el('p', {class: 'kicker'}, reportKind(summary)), el('h1', {}, captureTitle(summary)),
              el('ul', {class: 'facts'}, facts.filter(Boolean).map(fact => el('li', {}, fact))));
}

// Past these, warnings are folded away, or they would fill the first screen.
const FIRST_WARNINGS = 2;

function warningsSection(summary) {
    const items = summary.warnings.map(text => el('li', {}, text));
    const later = items.splice(FIRST_WARNINGS);
    return [
        items.length > 0 && el('ul', {class: 'callout', 'aria-label': 'Warnings'}, items, later.length > 0 &&
            el('li', {}, el('details', {}, el('summary', {}, plural(later.length, 'more warning')), el('ul', {}, later)))),
        summary.timesAssumed && summary.snapshots > 1 && el('p', {class: 'note assumed'},
            `The CSV file has no times, so its rows are assumed to be ${formatDuration(summary.duration / (summary.snapshots - 1))} `,
            'apart. Every time and rate here rests on that; ', el('code', {}, '--interval'), ' gives another spacing.'),
    ];
}

function totalsSection(_, capture) {
    const {totals} = capture.data.summary;
    const rank = row => row.information ? Infinity : ['Total', 'TrackedTotal', 'Untracked'].indexOf(row.name);
    const table = group => tableOf([
        {title: group, kind: 'name', cell: row =>
            el('span', {class: row.information && 'faint'}, capture.link(group, row.name), gapMark(row))},
        sizeColumn('At the start', row => row.first, {kind: 'numeric extra'}),
        {title: 'Peak', kind: 'numeric', cell: row => row.name !== 'OSAvailable' && size(row.peak, row)},
        sizeColumn('At the end', row => row.last),
    ].map(column => ({...column, key: null})),
    totals.filter(row => row.group === group).sort((a, b) => rank(a) - rank(b) || 0));
    return totals.length > 0 && card('Totals', null,
        el('div', {class: 'columns'}, [...new Set(totals.map(row => row.group))].map(table)),
        note('Total is TrackedTotal plus Untracked. Rows in grey are information, and in no sum.'), gapNotes(totals));
}

// For a page of several captures.
function overview(captures) {
    const peak = (name, group) => ({data}) => findTotal(data.summary, name, group)?.peak ?? null;
    return card(plural(captures.length, 'capture'), null, tableOf([
        {title: 'Capture', kind: 'name', key: ({data}) => data.summary.target, cell: capture =>
            el('a', {href: `#capture-${captures.indexOf(capture) + 1}`}, capture.data.summary.target)},
        {title: 'Largest owner', kind: 'words extra', cell: ({data: {owners: {groups}}}) =>
            groups.length > 0 && briefName(ownersAt(groups[0], 0)[0]?.name ?? '')},
        {title: 'Length', kind: 'numeric extra', key: ({duration}) => duration,
         cell: ({duration}) => formatDuration(duration)},
        sizeColumn('Default peak', peak('Total', 'Default')),
        sizeColumn('Platform peak', peak('Total', 'Platform'), {kind: 'numeric extra'}),
        captures[0].data.budgets && {title: 'Budgets', kind: 'numeric', cell: ({data}) => budgetResult(data.budgets)},
    ].filter(Boolean), captures, {limit: 10,
    words: ({data: {summary}}) => `${summary.target} ${summary.program}`}));
}
