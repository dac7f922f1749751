// The section with each row's peak against its budget. The worst come first.

const STANDINGS = {
    over: {tone: 'bad', count: 'over', text: row => `Over by ${formatQuantity(row.margin)}`},
    unknown: {tone: 'doubtful', count: 'without a match', text: () => 'Matches no row'},
    unmeasured: {tone: 'doubtful', count: 'not measured', text: () => 'Not measured'},
    incomplete: {tone: 'doubtful', count: 'not judged', text: row =>
        row.ceiling === null ? 'May have gone over' : `May have reached ${formatQuantity(row.ceiling)}`},
    within: {tone: 'good', count: 'within', text: row => `${formatQuantity(row.margin)} to spare`},
};

function budgetVerdict(findings) {
    const counts = Object.entries(STANDINGS).map(([standing, {tone, count}]) =>
        ({tone, count, number: findings.filter(row => row.standing === standing).length}));
    return el('span', {class: 'verdict'}, counts.filter(({number}) => number > 0).map(({tone, count, number}) =>
        el('span', {class: tone}, `${formatCount(number)} ${count}`)));
}

function budgetsSection(findings, capture) {
    // A time and a size have no order.
    const column = (title, kind, field) => ({title, kind, cell: row => quantity(row[field], field === 'peak' && row),
        key: findings.every(row => typeof row[field] !== 'string') && (row => row[field])});
    const failed = findings.filter(row => row.standing !== 'within');
    return card('Budgets', budgetVerdict(findings), tableOf([
        {title: 'Name', kind: 'name', key: row => row.name, cell: row =>
            [capture.link(row.group, row.name), row.group !== 'Default' && el('small', {}, ` ${row.group}`)]},
        column('Peak', 'figure', 'peak'),
        column('Budget', 'figure extra', 'limit'),
        {title: 'Used', kind: 'gauge extra', key: row => row.use,
         cell: row => bar(0, row.use, STANDINGS[row.standing].tone)},
        {title: 'Result', kind: 'result', cell: row =>
            el('span', {class: STANDINGS[row.standing].tone}, STANDINGS[row.standing].text(row))},
    ], findings, {limit: Math.max(8, failed.length), empty: 'There was nothing to judge.'}),
    [...new Set(findings.map(row => row.cause).filter(Boolean))].map(cause => note(`Not judged, because ${cause}.`)),
    findings.some(row => row.byBaseline) && note('Some budgets come from the baseline and its tolerance.'));
}
