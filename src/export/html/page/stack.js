// What a chart of a tracker shows: layers that are stacked, the line that they add up to, and the spikes above it.
// A place is a row, or null for the whole tracker, and how many of its largest parts to skip.

const COLOURS = 12;

function partsOf(tracker, row) {
    const parts = !row ? tracker.parts : row.children.length ? [...row.children, ownPart(row)] : [row];
    const weight = part => largest([part.peak, ...part.values.map(value => value && -value)]);
    return parts.map(part => [part, weight(part)])
                .filter(([part, height]) => height !== 0 || part === row)
                .sort((a, b) => b[1] - a[1] || 0)
                .map(([part]) => part);
}

// Unlike a total, it leaves out what was not measured, so that the rest is still drawn.
function sumOf(name, rows) {
    const values = rows[0].values.map((_, i) =>
        rows.reduce((sum, row) => row.values[i] === null ? sum : sum + row.values[i], null));
    const estimates = values.map((_, i) => rows.some(row => row.values[i] === null || isEstimate(row, i)));
    return {name, values, highs: values, estimates};
}

// A name keeps the colour that `used` has for it, so that it looks the same in both trackers.
function colourLayers(layers, used) {
    const taken = new Set();
    const give = (layer, index) => {
        taken.add(index);
        used.set(layer.name, index);
        layer.colour = `var(--series-${index})`;
    };
    for (const layer of layers)
        if (used.has(layer.name) && !taken.has(used.get(layer.name)))
            give(layer, used.get(layer.name));
    for (const layer of layers.filter(({colour}) => !colour))
        give(layer, [...Array(COLOURS).keys()].find(index => !taken.has(index)));
}

// Sets each layer's bases: positive values pile up from `above`, and negative ones down from `below`.
function pile(layers, count) {
    const [top, bottom] = [Array(count).fill(0), Array(count).fill(0)];
    for (const layer of layers) {
        layer.above = [...top];
        layer.below = [...bottom];
        layer.values.forEach((value, i) => (value < 0 ? bottom : top)[i] += value);
    }
    return {top, bottom};
}

function highestSoFar({highs}) {
    let highest = 0;
    return highs.map(high => highest = Math.max(highest, high));
}

// For each point, the row that went furthest above its value there, or null. `reach` says how high that took the chart.
function findSpikes(rows, count, reach) {
    const spikes = Array(count).fill(null);
    for (const row of rows.filter(({highs, values}) => highs !== values))
        row.highs.forEach((high, i) => {
            if (high - row.values[i] > (spikes[i]?.excess ?? 0))
                spikes[i] = {row, high, excess: high - row.values[i]};
        });
    return spikes.map((spike, i) => spike && {...spike, end: Math.max(spike.high, reach(spike, i))});
}

// A spike stands on the stack, but takes it no higher than the rows that hold the spike have ever been. For a heap tag
// that is Heap, and what the tag gave back is in FMallocUnused by now, so the spike does not stand on that.
function spikeReach(tracker, {line, top}, whole) {
    const [heap, unused] = ['Heap', 'FMallocUnused'].map(name => whole && tracker.byName.get(name));
    const [heapLimits, lineLimits] = [heap, line].map(row => row && highestSoFar(row));
    return ({row, high, excess}, i) => {
        if (row === line)
            return high;
        if (!heap || row.kind !== 'tag')
            return Math.min(top[i] + excess, lineLimits ? Math.max(top[i], lineLimits[i]) : Infinity);
        const used = top[i] - Math.max(unused?.values[i] ?? 0, 0);
        return used + Math.min(excess, heapLimits[i] - heap.values[i]);
    };
}

function buildStack(tracker, {row, skip}, colours) {
    const whole = !row && !skip;
    const parts = partsOf(tracker, row).slice(skip);
    const named = parts.length > COLOURS ? COLOURS - 1 : COLOURS;
    const layers = parts.slice(0, named).map(part =>
        ({...part, opens: part !== row && !part.owner && {row: part, skip: 0}}));
    colourLayers(layers, whole ? colours : new Map());
    const rest = parts.slice(named);
    if (rest.length)
        layers.push({...sumOf(`(${rest.length} more)`, rest), colour: 'var(--rest)', opens: {row, skip: skip + named}});
    // Resident rows have gaps, and FMallocUnused moves against the tags, so under them they would shake them all.
    const level = ({kind, name}) => (kind === 'resident' && tracker.byName.has('Heap')) + (name === 'FMallocUnused');
    layers.sort((a, b) => level(a) - level(b));
    if (whole && tracker.untracked)
        layers.push({...tracker.untracked, colour: 'var(--untracked)', opens: {row: tracker.untracked, skip: 0}});

    const line = skip ? sumOf(`(${parts.length} more)`, parts) : row ?? tracker.total;
    const count = tracker.times.length;
    const stack = {layers, line, ...pile(layers, count)};
    return {...stack, spikes: findSpikes(line ? [...parts, line] : parts, count, spikeReach(tracker, stack, whole))};
}
