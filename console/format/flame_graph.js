// SPDX-License-Identifier: GPL-2.0
// Zoom and search in a flame graph. Names are only ever read and written as text.
"use strict";

/**
 * @typedef {Object} Frame
 * @property {SVGGElement} group
 * @property {SVGSVGElement} box
 * @property {string} name
 * @property {number} start - as a fraction of the whole graph
 * @property {number} width
 * @property {number} depth
 */

/** @type {Frame[]} In depth-first order. */
const boxes = Array.from(document.querySelectorAll(".frame"), (group) => ({
	group,
	box: group.querySelector("svg"),
	name: group.querySelector("text").textContent,
	start: Number(group.dataset.start),
	width: Number(group.dataset.width),
	depth: Number(group.dataset.depth),
}));

/** @type {HTMLInputElement} */
const field = document.getElementById("search");

/**
 * Spreads a frame over the whole width. Its callers stay below it, faded.
 * @param {Frame} chosen
 * @returns {void}
 */
function zoom(chosen) {
	for (const frame of boxes) {
		const below = frame.depth < chosen.depth;
		const [inner, outer] = below ? [chosen, frame] : [frame, chosen];
		const middle = inner.start + inner.width / 2;
		const shown = middle > outer.start && middle < outer.start + outer.width;

		frame.group.classList.toggle("hidden", !shown);
		frame.group.classList.toggle("caller", below);
		if (!shown)
			continue;
		const start = below ? 0 : (frame.start - chosen.start) / chosen.width;
		frame.box.setAttribute("x", `${100 * start}%`);
		frame.box.setAttribute("width", `${below ? 100 : 100 * frame.width / chosen.width}%`);
	}
	document.getElementById("reset").classList.toggle("hidden", chosen === boxes[0]);
}

/**
 * A name matches if it holds the text, or fits it as a regular expression.
 * @param {string} text
 * @returns {function(string): boolean}
 */
function matcher(text) {
	try {
		const pattern = new RegExp(text);
		return (name) => name.includes(text) || pattern.test(name);
	} catch {
		return (name) => name.includes(text);
	}
}

/**
 * Marks the frames that match, and shows how much of the whole they cover.
 * @returns {void}
 */
function search() {
	const matches = matcher(field.value);
	let covered = 0, end = 0;

	for (const frame of boxes) {
		const found = field.value !== "" && frame.depth > 0 && matches(frame.name);

		frame.group.classList.toggle("found", found);
		if (found && frame.start + frame.width / 2 > end) {
			covered += frame.width;
			end = frame.start + frame.width;
		}
	}
	document.getElementById("matched").textContent =
		field.value === "" ? "" : `Matched: ${(100 * covered).toFixed(1)}%`;
}

for (const frame of boxes) {
	frame.group.addEventListener("click", () => zoom(frame));
	frame.group.addEventListener("mouseover", () => {
		document.getElementById("details").textContent =
			frame.group.querySelector("title").textContent;
	});
}
field.addEventListener("input", search);
document.getElementById("reset").addEventListener("click", () => zoom(boxes[0]));
document.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
	if (event.key === "Escape") {
		field.value = "";
		search();
		zoom(boxes[0]);
	} else if (event.key === "/" && event.target !== field) {
		event.preventDefault();
		field.focus();
	}
});
