// One capture as its sections share it: what the C side wrote, the trackers' series, and the range of time in view.
// Times are seconds since its first snapshot.

// Undoes the packing that section_timeline.c describes.
function unpackRow(row) {
    let level = 0;
    const values = row.changes.map(change => change === null ? null : (level += change) * row.step);
    const highs = row.excess ? values.map((value, i) => value === null ? null : value + row.excess[i] * row.step)
                             : values;
    return {name: row.name, kind: row.kind, estimates: row.estimates, values, highs, peak: largest(highs), children: []};
}

const isEstimate = (row, ...points) => points.some(i => row.estimates?.[i]);
const sizeAt = (row, i) => size(row.values[i], {estimate: isEstimate(row, i)});

// What a parent holds beside its children.
function ownPart(row) {
    const values = row.values.map((value, i) =>
        row.children.reduce((rest, child) => difference(rest, child.values[i]), value));
    return {name: `${row.name} (self)`, values, highs: values, peak: largest(values), estimates: row.estimates,
            kind: row.kind, children: [], owner: row};
}

// A snapshot may lack the parts of a measured row, which are then unknown and not zero.
function forgetMissingParts(row) {
    const parts = row.children.filter(child => child.kind === 'part');
    row.values.forEach((value, i) => {
        if (value === null || row.kind !== 'part' && value !== 0 && parts.every(part => !part.values[i]))
            parts.forEach(part => part.values[i] = part.highs[i] = null);
    });
}

function unpackTracker(tracker) {
    const rows = tracker.rows.map(unpackRow);
    tracker.rows.forEach(({parent}, i) => {
        rows[i].parent = rows[parent] ?? null;
        rows[parent]?.children.push(rows[i]);
    });
    rows.filter(row => row.children.length > 0).forEach(forgetMissingParts);
    const byName = new Map(rows.map(row => [row.name, row]));
    const parts = rows.filter(row => !row.parent && (row.kind === 'tag' || row.kind === 'resident'));
    return {...tracker, rows, byName, parts, total: byName.get('Total'), untracked: byName.get('Untracked')};
}

// The index of the time that is nearest, in a sorted array.
function nearest(times, time) {
    let [low, high] = [0, times.length - 1];
    while (high - low > 1) {
        const middle = (low + high) >> 1;
        [low, high] = times[middle] <= time ? [middle, high] : [low, middle];
    }
    return time - times[low] < times[high] - time ? low : high;
}

// Its events are "zoom", and "open" with a tracker and a row to chart.
class Capture extends EventTarget {
    constructor(data) {
        super();
        this.data = data;
        this.trackers = data.timeline.trackers.map(unpackTracker);
        this.marks = data.timeline.marks;
        this.duration = data.summary.duration;
        this.spacing = this.duration / Math.max(1, ...this.trackers.map(tracker => tracker.times.length - 1)) || 1;
        this.from = 0;
        this.to = this.duration;
    }

    get zoomed() {
        return this.from > 0 || this.to < this.duration;
    }

    // The view keeps its length, and slides to stay inside the capture.
    zoom(from, to, shortest = this.spacing) {
        const span = Math.min(Math.max(to - from, shortest), this.duration);
        this.from = clamp(from, 0, this.duration - span);
        this.to = Math.min(this.from + span, this.duration);
        this.dispatchEvent(new Event('zoom'));
    }

    zoomBy(factor, around = (this.from + this.to) / 2) {
        if (factor > 1 || this.to - this.from > this.spacing * 1.001)
            this.zoom(around - (around - this.from) * factor, around + (this.to - around) * factor);
    }

    slide(seconds) {
        this.zoom(this.from + seconds, this.to + seconds);
    }

    // Finer where it has to be told from a time that lies `apart` from it.
    clock(time, apart = Infinity) {
        return formatClock(time, Math.min(this.spacing * 1.1, apart || Infinity), this.duration >= 3600);
    }

    tracker(name) {
        return this.trackers.find(tracker => tracker.name === name);
    }

    // A row's name, as a link to its chart if it has one.
    link(trackerName, name, label = name) {
        const tracker = this.tracker(trackerName);
        const row = tracker?.byName.get(name);
        const open = () => this.dispatchEvent(new CustomEvent('open', {detail: {tracker, row}}));
        return row ? el('button', {class: 'link', title: 'Show in the chart', onclick: open}, breakable(label)) : label;
    }
}

// The shape of a row between two points, from its lowest to its highest.
function sparkline(row, times, first = 0, last = times.length - 1) {
    const [width, height] = [96, 20];
    if (!row || times[last] <= times[first])
        return null;
    const columns = [];
    for (let i = first; i <= last; i++) {
        const x = Math.round(width * (times[i] - times[first]) / (times[last] - times[first]));
        if (row.highs[i] !== null)
            columns[x] = Math.max(columns[x] ?? -Infinity, row.highs[i]);
    }
    const [low, high] = [-largest(columns.map(value => -value)), largest(columns)];
    const y = value => (high > low ? height * (high - value) / (high - low) : height / 2).toFixed(1);
    return svg('svg', {class: 'spark', viewBox: `-1 -1 ${width + 2} ${height + 2}`, 'aria-hidden': true},
               svg('polyline', {points: columns.flatMap((value, x) => `${x},${y(value)}`).join(' ')}));
}
