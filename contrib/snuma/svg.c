/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The picture of hosts as an image. */
#include "contrib/snuma/picture.h"

#define CELL 18
#define MARGIN 12
#define LABEL 230 /* the width of a node's name and memory */
#define LETTER 8  /* the most that a letter of the font takes */

static void print_escaped(const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			printf("&#%d;", *text);
		else
			putchar(*text);
	}
}

static void print_text(int x, int row, const char *style, const char *text)
{
	printf("<text x=\"%d\" y=\"%d\"%s>", x, MARGIN + row * CELL + 13,
	       style);
	print_escaped(text);
	puts("</text>");
}

static void print_cell(int x, int row, char mark)
{
	static const char *const colours[] = {"#8ecae6", "#ffb703", "#90be6d",
					      "#f4978e", "#cdb4db", "#e9c46a",
					      "#83c5be", "#ffafcc"};
	const char *fill = mark == MARK_FREE ?
				   "#ffffff" :
			   strchr((char[]){MARK_SPECIAL, MARK_SHARED,
					   MARK_OTHERS, MARK_IDLE, 0},
				  mark) ?
				   "#cccccc" :
				   colours[mark % SNUMA_COUNT(colours)];

	printf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"2\" fill=\"%s\" stroke=\"#888888\"/>\n",
	       x, MARGIN + row * CELL + 1, CELL - 2, CELL - 2, fill);
	if (mark != MARK_FREE)
		print_text(x + CELL / 2 - 1, row, " text-anchor=\"middle\"",
			   (char[]){mark, 0});
}

static void print_node(json_object *node, int row)
{
	const char *picture = json_text(node, "picture");
	int x = MARGIN + LABEL;
	char label[96] = "no node";

	if (json_text(node, "kind"))
		snprintf(label, sizeof(label), "NUMA %s %s, %s free",
			 json_text(node, "id"), json_text(node, "kind"),
			 snuma_amount(json_number(node, "free_memory_mib"))
				 .text);
	print_text(MARGIN, row, "", label);
	for (; *picture; picture++) {
		if (*picture != ' ')
			print_cell(x, row, *picture);
		x += *picture == ' ' ? CELL / 2 : CELL;
	}
	if (json_text(node, "gpus")) {
		snprintf(label, sizeof(label), "GPU %s",
			 json_text(node, "gpus"));
		print_text(x + CELL / 2, row, "", label);
	}
}

void picture_print_svg(json_object *root)
{
	size_t rows = 0, width = 0;
	int row = 0;

	json_each(host, root, "hosts") {
		rows += 2 + json_count(host, "numa_nodes") +
			json_count(host, "legend");
		json_each(node, host, "numa_nodes")
			width = snuma_max64(
				(int64_t)width,
				LABEL + CELL * (6 + (int64_t)strlen(json_text(
							    node, "picture"))));
		json_each(item, host, "legend")
			width = snuma_max64(
				(int64_t)width,
				LETTER * (4 + (int64_t)strlen(json_text(
						      item, "label"))));
	}
	printf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" font-family=\"monospace\" font-size=\"12\">\n"
	       "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n",
	       width + 2 * (size_t)MARGIN, rows * CELL + MARGIN);
	json_each(host, root, "hosts") {
		print_text(MARGIN, row++, " font-weight=\"bold\"",
			   json_text(host, "name"));
		json_each(node, host, "numa_nodes")
			print_node(node, row++);
		json_each(item, host, "legend") {
			print_cell(MARGIN, row, *json_text(item, "letter"));
			print_text(MARGIN + CELL + 4, row++, "",
				   json_text(item, "label"));
		}
		row++;
	}
	puts("</svg>");
}
