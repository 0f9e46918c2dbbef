# The baseline, with embeddings of text and images from small pretrained models beside its own
# encodings. It needs the extra: pip install '.[pretrained]'.
defaults: [baseline, _self_]
system:
  pretrained:
    text: sentence-transformers/all-MiniLM-L6-v2
    image: facebook/dinov2-small
