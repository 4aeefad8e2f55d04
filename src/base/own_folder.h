/* own_folder.h - a folder of this user's in a place that all may write to. The launcher uses it
 * too, so it needs no other file. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* Makes the folder if there is none, where anyone could have made it or put a link in its place.
 * Returns whether it is a real folder that only this user can write to. */
static inline bool own_folder_claim(const char *path, mode_t mode)
{
    struct stat status;
    if (lstat(path, &status) != 0 &&
        ((mkdir(path, mode) != 0 && errno != EEXIST) || lstat(path, &status) != 0))
        return false;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}
