// The section with each row's peak against its budget. The worst come first.

const STANDINGS = {
    over: {tone: 'bad', count: 'over', text: row => `Over by ${formatSize(row.peak - row.limit)}`},
    unknown: {tone: 'doubtful', count: 'without a match', text: () => 'Matches no row'},
    unmeasured: {tone: 'doubtful', count: 'not measured', text: () => 'Not measured'},
    within: {tone: 'good', count: 'within', text: row => `${formatSize(row.limit - row.peak)} to spare`},
};

function budgetVerdict(findings) {
    const counts = Object.entries(STANDINGS).map(([standing, {tone, count}]) =>
        ({tone, count, number: findings.filter(row => row.standing === standing).length}));
    return el('span', {class: 'verdict'}, counts.filter(({number}) => number > 0).map(({tone, count, number}) =>
        el('span', {class: tone}, `${formatCount(number)} ${count}`)));
}

function budgetsSection(findings, capture) {
    const use = ({peak, limit}) => peak === null || limit === null ? null : peak > 0 ? peak / limit : 0;
    const failed = findings.filter(row => row.standing !== 'within');
    return card('Budgets', budgetVerdict(findings), tableOf([
        {title: 'Name', kind: 'name', key: row => row.name, cell: row =>
            [capture.link(row.group, row.name), row.group !== 'Default' && el('small', {}, ` ${row.group}`)]},
        sizeColumn('Peak', row => row.peak),
        sizeColumn('Budget', row => row.limit, {kind: 'figure extra'}),
        {title: 'Used', kind: 'gauge extra', key: use, cell: row => bar(0, use(row), STANDINGS[row.standing].tone)},
        {title: 'Result', kind: 'result', cell: row =>
            el('span', {class: STANDINGS[row.standing].tone}, STANDINGS[row.standing].text(row))},
    ], findings, {limit: Math.max(8, failed.length), empty: 'There was nothing to judge.'}),
    findings.some(row => row.byBaseline) && note('Some budgets come from the baseline and its tolerance.'));
}
