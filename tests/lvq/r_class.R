# Writes the numbers that test_against_r.py expects:  Rscript r_class.R > r_class.json
library(class)
set.seed(1)
labels <- factor(rep(0:2, 20))
rows <- round(matrix(rnorm(60 * 5), 60) + 1.2 * diag(5)[labels, ], 2)
start <- list(x = rows[1:9, ], cl = labels[1:9])
steps <- 300
rate <- 0.3

# Each function draws its order of samples first, so one seed gives them all the same.
seeded <- function(expression) { set.seed(2); expression }
order <- seeded(sample(60, steps, TRUE))

results <- list(
  rows = t(rows), labels = as.integer(labels) - 1, order = order - 1,
  lvq1 = t(seeded(lvq1(rows, labels, start, steps, rate))$x),
  olvq1 = t(seeded(olvq1(rows, labels, start, steps, rate))$x),
  lvq2 = t(seeded(lvq2(rows, labels, start, steps, rate, 0.3))$x),
  lvq3 = t(seeded(lvq3(rows, labels, start, steps, rate, 0.3, 0.1))$x)
)
lists <- sapply(results, function(values) paste(signif(values, 12), collapse = ", "))
cat("{\n", paste0('  "', names(lists), '": [', lists, "]", collapse = ",\n"), "\n}\n", sep = "")
