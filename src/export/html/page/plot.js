// Axes, and the drawing of a stack (stack.js) between two times.

const TIME_STEPS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900,
                    1800, 3600, 7200, 10800, 21600, 43200];
const LETTER_WIDTH = 6.6; // of a label, on the generous side

function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * [1, 2, 5, 10].find(factor => factor * power >= least);
}

function multiples(step, from, to) {
    const first = Math.ceil(from / step - 1e-9);
    return Array.from({length: Math.floor(to / step + 1e-9) - first + 1}, (_, i) => (first + i) * step || 0);
}

// Scales from time and bytes to pixels, with round ticks on both axes.
function makeFrame(width, from, to, low, high) {
    const height = width < 520 ? 260 : 360;
    const [unit, unitName] = high - low >= MIB ? [MIB, 'MiB'] : high - low >= KIB ? [KIB, 'KiB'] : [1, 'B'];
    const step = Math.max(1, roundStep(Math.max(high - low, 1) / unit / (width < 520 ? 7 : 9)) * unit);
    const [floor, ceiling] = [low * 1.04, Math.max(high * 1.04, low < 0 ? 0 : step)];
    const levels = multiples(step, floor, ceiling).map(bytes =>
        [bytes, WHOLE.format(bytes / unit).replace('-', '−')]);
    const left = 10 + LETTER_WIDTH * Math.max(3, ...levels.map(([, label]) => label.length));
    const [right, top, bottom] = [width - 2, 24, height - 24];
    return {
        width, height, left, right, top, bottom, from, to, levels, unitName,
        x: time => to > from ? left + (right - left) * (time - from) / (to - from) : (left + right) / 2,
        y: bytes => bottom - (bottom - top) * (bytes - floor) / (ceiling - floor),
        time: x => from + (to - from) * clamp((x - left) / (right - left), 0, 1),
    };
}

function rule(kind, x1, y1, x2, y2) {
    return svg('line', {class: kind, x1, y1, x2, y2});
}

function drawAxes(frame) {
    const least = (frame.to - frame.from) * 72 / (frame.right - frame.left);
    const step = TIME_STEPS.find(seconds => seconds >= least) ?? roundStep(least / 86400) * 86400;
    const tick = time => {
        const [x, label] = [frame.x(time), formatClock(time, step, frame.to >= 3600)];
        return [rule('axis', x, frame.bottom, x, frame.bottom + 4),
                svg('text', {x: Math.min(x, frame.width - label.length * LETTER_WIDTH / 2), y: frame.height - 6,
                             'text-anchor': 'middle'}, label)];
    };
    const level = ([bytes, label]) => [
        rule(bytes ? 'grid' : 'axis', frame.left, frame.y(bytes), frame.right, frame.y(bytes)),
        svg('text', {class: 'level', x: frame.left - 7, y: frame.y(bytes) + 4, 'text-anchor': 'end'}, label)];
    return [svg('text', {x: frame.left - 7, y: 12, 'text-anchor': 'end'}, frame.unitName),
            frame.levels.map(level), multiples(step, frame.from, frame.to).map(tick)];
}

// Every mark has its line. Its name is there if it fits before the next name, and in the tip always.
function drawMarks(frame, marks) {
    let free = 0;
    const inView = marks.filter(({time}) => time >= frame.from && time <= frame.to);
    const crowded = inView.length > (frame.right - frame.left) / 16;
    return inView.map(({time, name}) => {
        const x = frame.x(time);
        const room = Math.min(28, Math.floor((frame.right - x - 4) / LETTER_WIDTH));
        const letters = [...name];
        const label = letters.length <= room ? name : `${letters.slice(0, room - 1).join('')}…`;
        const named = x >= free && room >= Math.min(6, letters.length);
        if (named)
            free = x + 12 + label.length * LETTER_WIDTH;
        return [rule('mark', x, named ? 2 : frame.top - 6, x, crowded ? frame.top : frame.bottom),
                named && svg('text', {class: 'mark-name', x: x + 4, y: 12}, label)];
    });
}

// `points` are pairs of a point's index and its x. A run of one gets some width, so that it is seen.
function measuredRuns(points, values) {
    const runs = [[]];
    for (const point of points)
        values[point[0]] === null ? runs.push([]) : runs.at(-1).push(point);
    return runs.filter(run => run.length > 0)
               .map(run => run.length > 1 ? run : [-1, 1].map(side => [run[0][0], Number(run[0][1]) + side]));
}

// A layer breaks where it was not measured.
function drawLayer(frame, points, layer) {
    const band = (run, base, part) => {
        const edge = extra => run.map(([i, x]) => `${x},${frame.y(base[i] + extra(i)).toFixed(1)}`);
        const outline = [...edge(i => part(layer.values[i], 0)), ...edge(() => 0).reverse()];
        return run.some(([i]) => part(layer.values[i], 0) !== 0) ? `M${outline.join('L')}Z` : '';
    };
    const bands = run => band(run, layer.above, Math.max) + band(run, layer.below, Math.min);
    return svg('path', {class: 'layer', style: {fill: layer.colour},
                        d: measuredRuns(points, layer.values).map(bands).join('')});
}

function drawLine(frame, points, {values}) {
    const stroke = run => `M${run.map(([i, x]) => `${x},${frame.y(values[i]).toFixed(1)}`).join('L')}`;
    return svg('path', {class: 'total', d: measuredRuns(points, values).map(stroke).join('')});
}

function drawGaps(frame, points, {layers, line}) {
    const rows = [line, ...layers].filter(row => row && (row === line || row.values.some(value => value !== null)));
    const shade = ([i], n) => {
        const [before, after] = [points[n - 1] ?? points[n], points[n + 1] ?? points[n]];
        return rows.some(({values}) => values[i] === null)
            ? `M${before[1]},${frame.top}H${after[1]}V${frame.bottom}H${before[1]}Z` : '';
    };
    const d = points.map(shade).join('');
    return d !== '' && svg('path', {class: 'unmeasured', d});
}

// Less than this would not be seen.
const spikeShows = (frame, spike) => spike !== null && frame.y(0) - frame.y(spike.excess) >= 4;

function drawSpikes(frame, points, {spikes}) {
    const d = points.filter(([i]) => spikeShows(frame, spikes[i]))
                    .map(([i, x]) => `M${x},${frame.y(spikes[i].end - spikes[i].excess)}V${frame.y(spikes[i].end)}`);
    return d.length > 0 && svg('path', {class: 'spikes', d: d.join('')});
}

function drawBudget(frame, limit) {
    const y = frame.y(limit);
    return y >= frame.top && [rule('budget', frame.left, y, frame.right, y),
        svg('text', {class: 'budget-name', x: frame.left + 6, y: y - 5}, `Budget ${formatSize(limit)}`)];
}

// Returns the frame, the picture, and its paths in the order of the layers. `budget` may be null.
function drawStack(stack, times, {width, from, to, marks, budget}) {
    const first = Math.max(0, times.findLastIndex(time => time <= from));
    const last = to > from ? Math.max(first, times.findIndex(time => time >= to)) : first;
    const indexes = multiples(1, first, last);
    const high = largest([0, ...indexes.flatMap(i =>
        [stack.top[i], stack.spikes[i]?.end ?? 0, stack.line?.values[i] ?? 0])]);
    const frame = makeFrame(width, from, to, -largest(indexes.map(i => -stack.bottom[i])),
                            budget > high && budget < 3 * high ? budget : high);

    const points = first === last ? [[first, frame.left], [first, frame.right]]
                                  : indexes.map(i => [i, frame.x(times[i]).toFixed(1)]);
    const paths = stack.layers.map(layer => drawLayer(frame, points, layer));
    const inside = {x: frame.left, width: frame.right - frame.left, height: frame.height};
    const picture = svg('svg', {width, height: frame.height, 'aria-hidden': true}, drawAxes(frame),
        svg('svg', {...inside, viewBox: `${inside.x} 0 ${inside.width} ${inside.height}`},
            drawGaps(frame, points, stack), paths, stack.line && drawLine(frame, points, stack.line),
            drawSpikes(frame, points, stack)),
        budget !== null && drawBudget(frame, budget), drawMarks(frame, marks));
    return {frame, picture, paths};
}
