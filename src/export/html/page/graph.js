// A table's series as columns, such as the time of every frame. table_json.c describes the points.

function drawGraph({unit, first, last, stride, threshold, points}, width) {
    const height = width < 520 ? 180 : 220;
    const values = points.filter(Boolean).map(([value]) => value);
    const low = -largest([0, ...values.map(value => -value)]);
    const high = 1.06 * largest([0, ...values, threshold?.[0] ?? 0]) || 1;
    const levels = multiples(roundStep((high - low) / 6), low, high).map(level => [level, WHOLE.format(level)]);
    const left = 10 + LETTER_WIDTH * Math.max(3, unit.length, ...levels.map(([, label]) => label.length));
    const [right, top, bottom] = [width - 2, 24, height - 24];
    const x = index => left + (right - left) * index / points.length;
    const y = value => bottom - (bottom - top) * (value - low) / (high - low);

    // A column is never too thin to see, and those over the line are drawn last.
    const isOver = value => threshold !== null && value > threshold[0];
    const columns = over => svg('path', {class: over ? 'columns-over' : 'columns-within', d: points.map((point, i) =>
        point && isOver(point[0]) === over
            ? `M${x(i).toFixed(2)},${y(0)}V${y(point[0]).toFixed(1)}h${Math.max(x(1) - left, over ? 2 : 1).toFixed(2)}V${y(0)}Z`
            : '').join('')});
    const gaps = points.map((point, i) => point ? '' : `M${x(i)},${top}H${x(i + 1)}V${bottom}H${x(i)}Z`).join('');
    const tick = number => {
        const [at, label] = [x((number - first + 0.5) / stride), formatCount(number)];
        return [rule('axis', at, bottom, at, bottom + 4), svg('text', {
            x: Math.min(at, width - label.length * LETTER_WIDTH / 2), y: height - 6, 'text-anchor': 'middle'}, label)];
    };
    const picture = svg('svg', {width, height, 'aria-hidden': true},
        svg('text', {x: left - 7, y: 12, 'text-anchor': 'end'}, unit),
        levels.map(([level, label]) => [rule(level ? 'grid' : 'axis', left, y(level), right, y(level)),
                                        svg('text', {x: left - 7, y: y(level) + 4, 'text-anchor': 'end'}, label)]),
        multiples(roundStep(Math.max(1, (last - first) * 80 / (right - left))), first, last).map(tick),
        gaps && svg('path', {class: 'unmeasured', d: gaps}), columns(false), columns(true),
        threshold && [rule('budget', left, y(threshold[0]), right, y(threshold[0])), svg('text',
            {class: 'budget-name', x: right - 4, y: y(threshold[0]) - 5, 'text-anchor': 'end'}, threshold[1])]);
    return {picture, x, index: across => Math.floor(points.length * (across - left) / (right - left))};
}

function graphOf(graph) {
    const {title, points, stride} = graph;
    const highest = (from, to) => multiples(1, from, to).reduce((best, i) =>
        points[i] && (!points[best] || points[i][0] > points[best][0]) ? i : best, from);
    const peak = highest(0, points.length - 1);
    const reading = i => points[i] ? [el('strong', {}, points[i][1]), ` at #${formatCount(points[i][2])}`] : 'n/a';
    const [canvas, hairline] = [el('div'), el('div', {class: 'hairline', hidden: ''})];
    const status = el('p', {class: 'note graph-status', 'aria-live': 'polite'});
    let drawn, cursor;

    const inside = i => clamp(i, 0, points.length - 1);
    const point = i => {
        cursor = i === null ? null : inside(i);
        hairline.hidden = cursor === null;
        if (cursor !== null)
            hairline.style.left = `${drawn.x(cursor + 0.5)}px`;
        replace(status, title, cursor === null ? ', highest of the capture: ' : ': ', reading(cursor ?? peak));
    };
    // A spike may be thinner than a pixel, so the pointer takes the highest that is near.
    const onpointermove = ({clientX}) => {
        const across = clientX - node.getBoundingClientRect().left;
        point(highest(inside(drawn.index(across - 3)), inside(drawn.index(across + 3))));
    };
    const onkeydown = event => {
        const [from, step] = [cursor ?? peak, event.shiftKey ? 10 : 1];
        const to = {ArrowLeft: from - step, ArrowRight: from + step, Home: 0, End: Infinity, Escape: null}[event.key];
        if (to === undefined || event.ctrlKey || event.metaKey || event.altKey)
            return;
        event.preventDefault();
        point(to);
    };
    const node = el('div', {class: 'plot graph', tabindex: 0, role: 'group', 'aria-label': title, onkeydown, onpointermove,
                            onpointerdown: onpointermove, onblur: () => point(null),
                            onpointerleave: ({pointerType}) => pointerType === 'mouse' && point(null)}, canvas, hairline);
    onWidth(node, width => replace(canvas, (drawn = drawGraph(graph, width)).picture));
    point(null);
    return [status, node, (stride > 1 || points.includes(null)) && note(
        stride > 1 && `Each column is the highest of ${formatCount(stride)}. `,
        points.includes(null) && 'The capture has no figures for the shaded stretches.')];
}
