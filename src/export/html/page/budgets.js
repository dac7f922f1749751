// The section with each row's peak against its budget. The worst come first.

const STATUSES = {
    over: {severity: 'bad', count: 'over', text: row => `Over by ${formatQuantity(row.margin)}`},
    unknown: {severity: 'doubtful', count: 'without a match', text: () => 'Matches no row'},
    unmeasured: {severity: 'doubtful', count: 'not measured', text: () => 'Not measured'},
    incomplete: {severity: 'doubtful', count: 'not judged', text: row =>
        row.ceiling === null ? 'May have gone over' : `May have reached ${formatQuantity(row.ceiling)}`},
    within: {severity: 'good', count: 'within', text: row => `${formatQuantity(row.margin)} to spare`},
};

function budgetResult(checks) {
    const counts = Object.entries(STATUSES).map(([status, {severity, count}]) =>
        ({severity, count, number: checks.filter(row => row.status === status).length}));
    return el('span', {class: 'budget-result'}, counts.filter(({number}) => number > 0).map(({severity, count, number}) =>
        el('span', {class: severity}, `${formatCount(number)} ${count}`)));
}

function budgetsSection(checks, capture) {
    // A time and a size have no order.
    const column = (title, kind, field) => ({title, kind, cell: row => quantity(row[field], field === 'peak' && row),
        key: checks.every(row => typeof row[field] !== 'string') && (row => row[field])});
    const failed = checks.filter(row => row.status !== 'within');
    return card('Budgets', budgetResult(checks), tableOf([
        {title: 'Name', kind: 'name', key: row => row.name, cell: row =>
            [capture.link(row.group, row.name), row.group !== 'Default' && el('small', {}, ` ${row.group}`)]},
        column('Peak', 'numeric', 'peak'),
        column('Budget', 'numeric extra', 'limit'),
        {title: 'Used', kind: 'gauge extra', key: row => row.use,
         cell: row => bar(0, row.use, STATUSES[row.status].severity)},
        {title: 'Result', kind: 'result', cell: row =>
            el('span', {class: STATUSES[row.status].severity}, STATUSES[row.status].text(row))},
    ], checks, {limit: Math.max(8, failed.length), empty: 'There was nothing to judge.'}),
    [...new Set(checks.map(row => row.cause).filter(Boolean))].map(cause => note(`Not judged, because ${cause}.`)),
    checks.some(row => row.byBaseline) && note('Some budgets come from the baseline and its tolerance.'));
}
