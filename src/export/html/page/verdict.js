// The few sentences at the head of a capture: its budgets, its scan, its peak, what kept growing, and how it ended.

const momentClock = (moment, capture) =>
    moment.isEarlier ? 'before the capture began' : capture.clock(moment.time);

function briefName(name, isCode = false) {
    const letters = [...name];
    return el(isCode ? 'code' : 'span', {title: name}, letters.length > 60 ? `${letters.slice(0, 59).join('')}…` : name);
}

function budgetVerdict(checks) {
    const [status] = Object.keys(STATUSES).filter(name => checks.some(row => row.status === name));
    const worst = checks.filter(row => row.status === status);
    if (status === 'within')
        return el('strong', {class: 'good'}, checks.length > 1 ? `Within all ${formatCount(checks.length)} budgets.` : 'Within its budget.');
    const [first] = worst;
    const outcome = STATUSES[status].text(first);
    return [el('strong', {class: STATUSES[status].severity}, status === 'over' ? 'Over budget:' : 'Not judged:'), ' ',
            briefName(first.name), `, ${outcome[0].toLowerCase()}${outcome.slice(1)}`,
            worst.length > 1 && `, and ${formatCount(worst.length - 1)} more`, '.'];
}

// Who holds most. Where resident memory was not measured, something else may hold more.
function ownerVerdict(top) {
    const [owner] = top;
    return owner?.held > 0 && [` The largest ${top.every(row => row.held !== null) ? '' : 'known '}owner is `,
        briefName(owner.name, owner.library !== null), `, with ${formatSize(owner.held, {estimate: owner.heldEstimate})}.`];
}

function momentVerdict({moments: [moment], groups}, capture) {
    const value = moment.heap ?? moment.total;
    if (!value)
        return null;
    const {bytes, held, estimate, heldEstimate} = unpackValue(value);
    const total = moment.total && unpackValue(moment.total);
    const is = moment.words === 'now' ? 'is' : 'was';
    const subject = moment.heap ? 'The heap' : 'Total';
    const row = findTotal(capture.data.summary, moment.heap ? 'Heap' : 'Total');
    const amount = [el('strong', {}, formatSize(bytes, {estimate})),
                    fallsShort({bytes, held}) && ` (${formatSize(held, {estimate: heldEstimate})} resident)`];
    const when = moment.isEarlier ? momentClock(moment, capture) : `at ${momentClock(moment, capture)}`;
    return [
        !moment.isPeak ? [`${subject} ${moment.words === 'now' ? 'holds' : 'held'} `, amount, ` ${moment.words}.`]
            : moment.missesPeak ? [`${subject} reached `, el('strong', {}, formatSize(row.peak, row)),
                ', at a moment that is not kept. The highest that is kept has ', amount, `, ${when}.`]
            : [`${subject} peaked at `, amount, `, ${when}.`],
        row?.gap && el('span', {class: 'doubtful'}, ` It may be too low: ${row.gap}.`),
        total?.bytes > 2 * bytes &&
            ` Most memory ${is} outside it: Total ${is} ${formatSize(total.bytes, total)}.`,
        groups.length > 0 && ownerVerdict(ownersAt(groups[0], 0)),
    ];
}

function growthVerdict([leak, ...others]) {
    return [el('strong', {class: 'doubtful'}, 'Keeps growing:'), ' ',
            briefName(leak.code || leak.tag, leak.code),
            `, ${formatSize(60 * leak.rate, leak)} a minute for ${formatDuration(leak.duration)}`,
            others.length > 0 && `, and ${formatCount(others.length)} more`, '.'];
}

// A process may be killed too soon for a trend to show. This is the function that grew most in its second half.
function lateGrowth(capture) {
    const tracker = capture.tracker('Functions');
    if (!tracker)
        return null;
    const last = tracker.times.length - 1;
    const first = Math.min(nearest(tracker.times, tracker.times[last] / 2), last - 1);
    const [row] = sortedRows(changesOf(tracker, first, last), {key: ({change}) => change}, true);
    return row?.change >= MIB && [` In its last ${formatDuration(tracker.times[last] - tracker.times[first])}, `,
                                  briefName(row.name, true), ` grew most, by ${formatSize(row.change, row)}.`];
}

// The scan's card lies far down the page.
function scanVerdict({caption}) {
    const link = el('a', {href: '#'}, 'See the scan.');
    link.addEventListener('click', event => {
        event.preventDefault();
        link.closest('article').querySelector('[data-card="Scan"]').scrollIntoView();
    });
    return [el('strong', {}, 'Scanned:'), ` ${caption.join(' ')} `, link];
}

function verdictSection(owners, capture) {
    const {budgets, growth: {leaks}, summary, sheets} = capture.data;
    const scan = sheets.sheets.find(({name}) => name === 'scan');
    const lines = [
        budgets?.length > 0 && budgetVerdict(budgets),
        summary.state === 'dead' &&
            [el('strong', {class: 'bad'}, 'The process was killed, or crashed.'), leaks.length === 0 && lateGrowth(capture)],
        scan && scanVerdict(scan),
        momentVerdict(owners, capture),
        leaks.length > 0 && growthVerdict(leaks),
    ].filter(Boolean);
    return lines.length > 0 && el('div', {class: 'verdict'}, lines.map(line => el('p', {}, line)));
}
