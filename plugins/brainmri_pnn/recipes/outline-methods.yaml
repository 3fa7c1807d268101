description: The five ways to outline a tumour without training, side by side.
recipes:
  - outline-kmeans
  - outline-fcm
  - outline-spatial-fcm
  - outline-region-growing
  - outline-gaussian
reference: outline-kmeans
