  // This is both C++ and OpenCL C, so that every device finds the same conflicts.
  if (Old == Untouched || Old == Claim)
    return Claim;
  if (Claim < FirstOwner)
    return 0;
  if (Old >= FirstOwner && (Old ^ Claim) == 1)
    return Claim | 1;
  bool OnlyRead = Old == Shared || (Old >= FirstOwner && Old % 2 == 0);
  if (OnlyRead && Claim % 2 == 0)
    return Shared;
  return 0;
