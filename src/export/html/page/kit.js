// What every section builds with. A name reaches the page only as a text node or an attribute's value, never as
// markup, and the page's security policy refuses innerHTML. An unavailable value is null.
'use strict';

const KIB = 1024;
const MIB = 1024 * KIB;

// A property named on... is a listener, and `style` is an object. Null and false are left out, as children too.
function fill(node, properties, children) {
    for (const [key, value] of Object.entries(properties)) {
        if (key.startsWith('on'))
            node.addEventListener(key.slice(2), value);
        else if (key === 'style')
            Object.entries(value).forEach(([name, setting]) => node.style.setProperty(name, setting));
        else if (value !== null && value !== false)
            node.setAttribute(key, value);
    }
    return replace(node, children);
}

function replace(node, ...children) {
    node.replaceChildren();
    for (const child of children.flat(Infinity))
        if (child !== null && child !== undefined && child !== false)
            node.append(child);
    return node;
}

function el(tag, properties = {}, ...children) {
    return fill(document.createElement(tag), properties, children);
}

function svg(tag, properties = {}, ...children) {
    return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), properties, children);
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const largest = values => values.reduce((most, value) => value === null ? most : Math.max(most, value), -Infinity);
const difference = (a, b) => a === null || b === null ? null : a - b;

const WHOLE = new Intl.NumberFormat('en-US');
const TWO_DECIMALS = new Intl.NumberFormat('en-US', {minimumFractionDigits: 2, maximumFractionDigits: 2});

const formatCount = count => count === null ? 'n/a' : WHOLE.format(count);
const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

// In MiB, unless that would make a value look like zero.
function formatSize(bytes, {signed = false, estimate = false} = {}) {
    if (bytes === null)
        return 'n/a';
    const size = Math.abs(bytes);
    const sign = (estimate ? '~' : '') + (bytes < 0 ? '−' : signed && bytes > 0 ? '+' : '');
    if (size === 0 || size >= 10 * KIB)
        return `${sign}${TWO_DECIMALS.format(size / MIB)} MiB`;
    return size < KIB ? `${sign}${Math.round(size)} B` : `${sign}${(size / KIB).toFixed(1)} KiB`;
}

function size(bytes, options) {
    const [value, unit] = formatSize(bytes, options).split(' ');
    return unit ? el('span', {class: 'size'}, value, el('small', {}, ` ${unit}`))
                : el('span', {class: 'faint', title: 'Not measured'}, value);
}

// A value of any quantity. All but bytes come as text.
const formatQuantity = value => typeof value === 'string' ? value : formatSize(value);
const quantity = (value, {estimate}) =>
    typeof value === 'string' ? `${estimate ? '~' : ''}${value}` : size(value, {estimate});

// As a stopwatch shows it: 1:05, or 2:01:05, with as many decimals as it takes to tell `step` seconds apart.
function formatClock(seconds, step, withHours = false) {
    const decimals = clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 3);
    const [whole, fraction] = seconds.toFixed(decimals).split('.');
    const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
    const pad = number => String(number).padStart(2, '0');
    return `${hours || withHours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}${fraction ? `.${fraction}` : ''}`;
}

function formatDuration(seconds) {
    const whole = Math.round(seconds);
    if (whole < 60)
        return `${Number(seconds.toPrecision(2))} s`;
    const [many, large, few, small] = whole < 3600 ? [Math.floor(whole / 60), 'min', whole % 60, 's']
                                                   : [Math.floor(whole / 3600), 'h', Math.floor(whole / 60) % 60, 'min'];
    return few ? `${many} ${large} ${few} ${small}` : `${many} ${large}`;
}

// A path may break after each slash.
const breakable = text => text.split(/(?<=\/)/).map((part, i) => [i > 0 && el('wbr'), part]);

const note = (...children) => el('p', {class: 'note'}, children);

// `tools` stand beside the title.
function card(title, tools, ...children) {
    return el('section', {class: 'card', 'data-card': [title].flat()[0]}, el('header', {}, el('h2', {}, title), el('div', {class: 'tools'}, tools)),
              children);
}

// A button for each item's name, of which one is pressed. `choose` is called with the first item at once.
function chooser(label, items, choose) {
    const press = chosen => {
        buttons.forEach((button, i) => button.setAttribute('aria-pressed', i === chosen));
        choose(items[chosen]);
    };
    const buttons = items.map((item, i) => el('button', {onclick: () => press(i)}, item.name));
    press(0);
    return items.length > 1 && el('div', {class: 'buttons', role: 'group', 'aria-label': label}, buttons);
}

// A bar that fills the part from `from` to `to` of its track, where 1 is the whole.
function bar(from, to, kind = '') {
    const style = {left: `${100 * clamp(from, 0, 1)}%`, width: `${100 * clamp(to - from, 0, 1)}%`};
    return el('span', {class: `bar ${kind}`}, to > from && el('span', {style}));
}

// Calls `draw` with the node's width once it is on the page, and whenever that changes.
function onWidth(node, draw) {
    let drawn = 0;
    new ResizeObserver(() => requestAnimationFrame(() => {
        if (node.clientWidth > 0 && node.clientWidth !== drawn)
            draw(drawn = node.clientWidth);
    })).observe(node);
}
