description: Finds abnormal slices and outlines the tumour, after learning from masks.
outline:
  - lesion_detector
